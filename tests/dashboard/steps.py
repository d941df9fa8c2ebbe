import io
import json

import pandas as pd


def visit(app, page):
    app.switch_page(f"pages/{page}.py").run()
    return works(app)


def works(app):
    assert not app.exception
    assert not [error.value for error in app.error]
    return app


def upload(app, name, content):
    app.switch_page("pages/data.py").run()
    app.file_uploader[0].set_value((name, content, "application/octet-stream")).run()
    return app


def upload_table(app, table, name="table.csv"):
    return upload(app, name, table.to_csv(index=False).encode())


def labelled(widgets, label):
    return next(widget for widget in widgets if widget.label.startswith(label))


def click(app, label):
    return labelled(app.button, label).click().run()


def enter(app, kind, label, value):
    return labelled(getattr(app, kind), label).set_value(value).run()


def words(app):
    """The page's text, as it is read."""
    parts = [*app.title, *app.markdown, *app.caption, *app.success, *app.info, *app.warning, *app.error]
    return (
        " ".join(part.value for part in parts if "<style>" not in part.value)
        .replace("\\", "")
        .replace("\u2060", "")
    )


def tables(app):
    """In the page's order, whether they are grids or plain."""
    return [
        part.value if part.type == "dataframe" else pd.read_html(io.StringIO(part.proto.body))[0]
        for part in app.main
        if part.type == "dataframe" or (part.type == "html" and "<table" in part.proto.body)
    ]


def sent(app, place=0):
    """What a live component is given."""
    given = [component.proto.bytes for component in app.get("bidi_component") if component.proto.bytes]
    about, scene = map(json.loads, given[place].splitlines())
    return about | {"scene": scene}


def scene(app):
    return sent(app)["scene"]


def texts(app):
    """The words that follow the slider, by their slots."""
    return sent(app)["settled"]["texts"]
