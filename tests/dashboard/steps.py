import json


def visit(app, page):
    app.switch_page(f"pages/{page}.py").run()
    return works(app)


def works(app):
    assert not app.exception
    assert not [error.value for error in app.error]
    return app


def upload(app, name, content):
    visit(app, "data")
    app.file_uploader(key="upload").set_value((name, content, "application/octet-stream")).run()
    return app


def labelled(widgets, label):
    return next(widget for widget in widgets if widget.label.startswith(label))


def sent(app, place=0):
    """What a live component is given."""
    given = [json.loads(component.proto.json) for component in app.get("bidi_component")]
    return [data for data in given if "scene" in data][place]


def scene(app):
    return json.loads(sent(app)["scene"]["json"])
