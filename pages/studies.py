import streamlit as st

from fairviz.dashboard import controls, navigation, panels
from fairviz.dashboard.census_controls import uploaded_file
from fairviz.dashboard.scene_component import still_charts
from fairviz.dashboard.study_runs import show_table, study_result
from fairviz.studies.catalogue import STUDIES
from fairviz.studies.origin import origin_of
from fairviz.studies.runner import CensusTable, Request

navigation.guard()
with st.sidebar:
    key = controls.choice(st.radio, "Study", "study", {key: study.title for key, study in STUDIES.items()})
    quick = controls.toggle("Quick setting", "quick", help="Fewer replications: seconds, but noisier.")
    study = STUDIES[key]
    census = uploaded_file() if study.uses_acs else None
request = Request(quick, CensusTable(census.title, census.frame) if census else None)

st.title(study.title, anchor=False)
st.write(study.question)
st.caption(
    "From Wang, Zhang and Wong, *Fair Regression under Approximate Demographic Parity*. "
    "Columns marked Published are theirs; all else is computed here."
)
result = study_result(key, request, census.file if census else None)
if result is None:
    navigation.end_page()

st.badge(origin_of(result), color="gray" if result.from_cache else "green")
if result.charts:
    still_charts(result.charts, "study_charts")
for table in result.tables:
    show_table(table)
panels.bullets(result.notes)
