import streamlit as st

from fairviz.dashboard import navigation, panels, state, uploads
from fairviz.dashboard.text import plain
from fairviz.datasets.example import example_file
from fairviz.errors import count

navigation.guard()
st.title("Bring your own data", anchor=False)
st.write(
    "Open a table with one row per person: a model's scores and a group, or features and an outcome to "
    "train on. It is kept in memory, and no other visitor sees it."
)
st.file_uploader(
    "CSV, TSV, Excel or Parquet; text may be gzipped",
    uploads.FILE_TYPES,
    key="upload",
    on_change=uploads.on_upload,
)
with st.container(horizontal=True):
    st.button("Try an example file", on_click=uploads.open_content, args=("example.csv", example_file))
    st.download_button(
        "Download the example", example_file, "example.csv", "text/csv", on_click="ignore", type="tertiary"
    )

opened = uploads.opened_table()
if opened is None:
    navigation.end_page()
fingerprint, table = opened
st.header(plain(table.name), anchor=False)
st.caption(f"{count(table.n_rows)} and {count(len(table.columns), 'column')}. These are the first.")
st.dataframe(table.preview(5), hide_index=True)
uploads.offer_census(table)

st.header("Which column is which?", anchor=False)
source = uploads.choose_columns(fingerprint, table)
with st.spinner("Checking the rows"):
    dataset = state.workspace(source).dataset(source)
    notes = uploads.expected_notes(dataset)
uploads.use(source)
st.success(
    plain(f"Ready: {count(len(dataset.groups.codes))} in {count(len(dataset.groups.labels), 'group')}."),
    icon=":material/check:",
)
panels.bullets(notes)
if st.button("Explore this data", type="primary", on_click=uploads.select_own_data):
    st.switch_page(navigation.page("explore"))
with st.expander("Rows in each group"):
    st.dataframe({"Group": dataset.groups.names, "Rows": dataset.groups.sizes()}, hide_index=True)
