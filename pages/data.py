import streamlit as st

from fairviz.dashboard import actions, controls, navigation, open_files, panels, state, uploads, waiting
from fairviz.dashboard.column_controls import choose_columns
from fairviz.dashboard.rule_check import rule_check
from fairviz.dashboard.settings import OWN_FILE
from fairviz.dashboard.sidebar import read_scoring
from fairviz.dashboard.text import plain
from fairviz.errors import count

navigation.guard()
st.title("Bring your own data", anchor=False)
st.write(
    "Open a table with one row per person: a model's scores and a group, or features and an outcome to "
    "train on. It is kept in memory, and no other visitor sees it."
)
uploads.file_picker()
uploads.example_buttons()

file = open_files.current(OWN_FILE)
if file is None:
    if open_files.was_lost(OWN_FILE):
        st.info(uploads.OPEN_AGAIN)
    rule_check(None)
    navigation.end_page()
with st.container(horizontal=True, vertical_alignment="bottom"):
    st.header(plain(file.name), anchor=False)
    open_files.close_button(OWN_FILE)
reading = uploads.choose_reading(file)
table = reading.table
st.caption(f"{count(table.n_rows)} and {count(len(table.columns), 'column')}. These are the first.")
st.dataframe(table.preview(5), hide_index=True)
uploads.offer_census(reading)
rule_check(reading)

st.header("Which column is which?", anchor=False)
source = choose_columns(reading)
with controls.unseen():
    scoring = read_scoring(source)
with waiting.spinner("Checking the rows"):
    dataset = state.workspace(source).partition(scoring).dataset
panels.ready(dataset)
if actions.button("Explore this data", "explore", type="primary"):
    uploads.select(OWN_FILE)
    st.switch_page(navigation.page("explore"))
with st.expander("Rows in each group"):
    st.dataframe({"Group": dataset.groups.names, "Rows": dataset.groups.sizes()}, hide_index=True)
