"""Write docs/settings.md from the schema."""

import json
from pathlib import Path

from blockpca.workflow.settings import allowed, described

INTRODUCTION = """\
# Settings

<!-- Made by docs/make_settings.py from workflow/schemas/config.schema.yaml. -->

Give settings in a YAML file (`--configfile my.yaml`), or one at a time (`--set ld.prune=false`).
`--set` wins over the file. In the file, `ld.prune` is `prune:` indented under `ld:`. Relative paths
start from the folder in which you run the command. An unknown key is an error.

| Key | Default | Values | Meaning |
|---|---|---|---|
"""


def page() -> str:
    rows = []
    for key, rule in described():
        default = json.dumps(rule["default"]).strip('"')
        shown = "none" if default in ("null", "[]", "{}") else f"`{default}`"
        rows.append(f"| `{key}` | {shown} | {allowed(rule)} | {rule['description']} |\n")
    return INTRODUCTION + "".join(rows)


if __name__ == "__main__":
    Path(__file__).with_name("settings.md").write_text(page())
