import streamlit as st

from fairviz.dashboard import navigation, panels, state, url
from fairviz.dashboard.census_controls import uploaded_file
from fairviz.dashboard.scene_component import still_charts
from fairviz.dashboard.text import plain
from fairviz.studies.catalogue import STUDIES
from fairviz.studies.origin import origin_of
from fairviz.studies.runner import CensusTable, Request, run_study, stored_study
from fairviz.tables.export import frame_csv

navigation.guard()
with st.sidebar:
    key = url.choice(st.radio, "Study", "study", {key: study.title for key, study in STUDIES.items()})
    quick = url.toggle("Quick setting", "quick", help="Fewer replications: seconds, but noisier.")
study = STUDIES[key]
census = uploaded_file() if study.uses_acs else None
request = Request(quick, CensusTable(census.title, census.frame) if census else None)

st.title(study.title, anchor=False)
st.write(study.question)
st.caption(
    "From Wang, Zhang and Wong, *Fair Regression under Approximate Demographic Parity*. "
    "Columns marked Published are theirs; all else is computed here."
)
result = stored_study(key, request)
if st.button(
    "Run again" if result else "Run the study", type="secondary" if result else "primary", key="run_study"
):
    with state.progress_bar() as progress:
        result = run_study(key, request, fresh=result is not None, progress=progress)
if result is None:
    st.info("This study has not been run on this machine yet.")
    navigation.end_page()

st.badge(origin_of(result), color="gray" if result.from_cache else "green")
if result.charts:
    still_charts(result.charts, "study_charts")
for table in result.tables:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.subheader(plain(table.title), anchor=False)
        st.download_button(
            "CSV",
            frame_csv(table.frame),
            f"{table.key}.csv",
            key=f"csv_{table.key}",
            on_click="ignore",
            type="tertiary",
        )
    panels.table(table.frame, "%.4g")
panels.bullets(result.notes)
