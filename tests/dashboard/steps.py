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


def sent(app):
    """What the first live component is given."""
    return json.loads(app.get("bidi_component")[0].proto.json)


def scene(app):
    return json.loads(sent(app)["scene"]["json"])
