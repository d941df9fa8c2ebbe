"""A saved rule, checked on the open file as a later batch."""

import streamlit as st

from fairviz.dashboard import actions, controls, open_files, panels, waiting
from fairviz.dashboard.open_files import OpenFile
from fairviz.dashboard.text import plain
from fairviz.dashboard.uploads import Reading
from fairviz.errors import InputError
from fairviz.evaluation.monitoring import Check
from fairviz.evaluation.table_check import check_table
from fairviz.plotting.units import units_of
from fairviz.reports.check_report import check_summary
from fairviz.reports.writing import report_bytes
from fairviz.rules.json_format import read_rule

_VERDICT_BOXES = {"within": st.success, "breached": st.error, "cannot tell": st.warning}


def rule_check(reading: Reading | None) -> None:
    saved = open_files.current("rule")
    is_wanted = saved is not None or open_files.was_lost("rule")
    with st.expander("Check a saved rule on this file", expanded=is_wanted):
        st.write("See whether a rule still keeps the gap on a later batch. Nothing is refitted.")
        open_files.uploader("rule", "The rule, as Export or `fairviz fit` saved it", ["json"])
        open_files.close_button("rule")
        if saved and reading is None:
            st.info("Now open the batch, above. The rule knows its columns' names.")
        elif saved and reading:
            try:
                _show(_checked(saved, reading))
            except InputError as error:  # the rest of the page does not depend on the rule
                actions.show_error(error)


def _checked(saved: OpenFile, reading: Reading) -> Check:
    def against(max_gap: float | None) -> Check:
        return reading.file.workspace.check(
            (saved.digest, reading.fingerprint, max_gap),
            lambda: check_table(read_rule(saved.content, saved.name), reading.table, max_gap=max_gap),
            waiting.spinner("Checking the rule"),
        )

    check = against(None)
    if check.evaluation is None:
        return check
    gap, tolerance = units_of(check.evaluation).gap, "The rule's own tolerance"
    return against(
        controls.amount("Limit on the gap", "limit", gap, saved.digest, placeholder=tolerance, width=300)
    )


def _show(check: Check) -> None:
    summary = check_summary(check)
    _VERDICT_BOXES[check.verdict](plain(summary.headline))
    with st.container(horizontal=True):
        for card in summary.cards:
            with st.container(border=True, gap=None):
                st.markdown(f"{plain(card.label)}  \n**{plain(card.change)}**")
                st.caption(plain(card.meaning))
    for title, frame in summary.tables.items():
        st.markdown(f"**{plain(title)}**")
        panels.table(frame)
    panels.bullets(tuple(summary.notes))
    actions.download("The check, as a report", "fairviz-check.html", lambda _: report_bytes(check, "html"))
