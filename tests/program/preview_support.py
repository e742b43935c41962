"""Drafts to check, sample and preview."""

import json


def flow_text(**sections):
    return json.dumps({"penstock": 1} | sections)


def rows_of(holder):
    return [json.loads(row["json"]) for row in holder["rows"]]


def column(holder, name="n"):
    return [row[name] for row in rows_of(holder)]


def types_of(fields):
    """By path, nested fields too."""
    types = {}
    for field in fields:
        types |= {field["path"]: field.get("type")} | types_of(field.get("fields", []))
    return types


class Draft:
    """A saved flow, given as text or by its sections, and one client's calls about it."""

    def __init__(self, client, text=None, **sections):
        self.client = client
        self.text = text if text is not None else flow_text(**sections)
        self.id = client.draft(self.text)

    def ask(self, operation, status=None, client=None, **body):
        return (client or self.client).post(f"/drafts/{self.id}/{operation}", body, status=status)

    def preview(self, stage, **body):
        return self.ask("preview", stage=stage, **body)

    def after(self, stage, **body):
        preview = self.preview(stage, **body)
        assert preview["status"] == "ok", preview["problems"]
        return rows_of(preview["after"][0])

    def sample(self, name="rows", **body):
        return self.ask("sample", input=name, **body)

    def upload(self, name, content, status=None):
        return self.client.put(f"/drafts/{self.id}/sample/upload", content, status=status, input="rows", name=name)
