"""The admin's view of the library, in stock Gradio components."""

from collections.abc import Callable
from typing import Any

import gradio as gr

from collab import library
from collab.access import Actor
from collab.errors import Refused, log_failure
from collab.site import Site
from storage.database import StorageError

SHOWN = 10


def library_page(site: Site, page: gr.Blocks) -> None:
    with gr.Column(elem_id="library"):
        gr.Markdown(
            "# Library\nSound interventions that the policy may offer in place of a poor sentence. "
            "They pass the same checks as any other suggestion, and every clinician may see them: "
            "put nothing about a patient here."
        )
        message = gr.Textbox(label="Status", container=False, interactive=False, elem_id="status")
        with gr.Group():
            text = gr.Textbox(label="New entry", info="One sentence of sound advice.")
            replaces = gr.Textbox(label="A poor sentence that it replaces (optional)")
        add = gr.Button("Add to the library", variant="primary", size="md")
        search = gr.Textbox(label="Search the library")
        entries = gr.Radio(label="Entries", elem_id="entries")
        with gr.Row():
            retire = gr.Button("Retire the selected entry", size="md")
            restore = gr.Button("Bring it back", size="md")

    def after(
        request: gr.Request, words: str, change: Callable[[Actor], None] | None = None
    ) -> dict:
        """Make the change as the signed-in user, then list what matches the search."""
        actor = request.state.actor
        try:
            if change:
                change(actor)
            found = library.list_entries(site, actor, words)
        except (Refused, StorageError) as refusal:
            return {message: str(refusal)}
        except Exception as error:  # Gradio would print the message, which may quote a user
            log_failure("The library page", error)
            return {message: "The server could not do that. Try again."}
        choices = [(_label(entry), entry.text) for entry in found[:SHOWN]]
        count = f"Showing {len(choices)} of {len(found):,} entries."
        return {
            message: f"Saved. {count}" if change else count,
            entries: gr.Radio(choices=choices, value=None),
        }

    def on_search(words: str, request: gr.Request) -> dict:
        return after(request, words)

    def on_add(words: str, new: str, old: str, request: gr.Request) -> dict:
        shown = after(request, words, lambda actor: library.add_entry(site, actor, new, old))
        return shown | ({text: "", replaces: ""} if entries in shown else {})

    def on_retire(words: str, chosen: str | None, request: gr.Request) -> dict:
        return after(request, words, lambda actor: library.retire_entry(site, actor, chosen or ""))

    def on_restore(words: str, chosen: str | None, request: gr.Request) -> dict:
        return after(request, words, lambda actor: library.add_entry(site, actor, chosen or ""))

    # Without preprocessing, Gradio neither checks a value nor quotes a bad one in the log.
    options: dict[str, Any] = {
        "outputs": [message, entries, text, replaces],
        "api_visibility": "private",
        "show_progress": "hidden",
        "preprocess": False,
    }
    gr.on([page.load, search.input], on_search, [search], trigger_mode="always_last", **options)
    add.click(on_add, [search, text, replaces], **options)
    retire.click(on_retire, [search, entries], **options)
    restore.click(on_restore, [search, entries], **options)


def _label(entry: library.Listed) -> str:
    return entry.text if entry.state == "shipped" else f"{entry.text} ({entry.state})"
