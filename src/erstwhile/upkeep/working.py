"""Keep a session's working state from what its agent is seen to do."""

from collections.abc import Callable
from typing import Any

from erstwhile.agenda.work import Work
from erstwhile.ingest.spool import Event

_Step = dict[str, str]


def update(work: Work, event: Event, scope: str) -> None:
    """Make the changes in `event.work`."""
    state = _State(work, event.session, scope)
    changes: dict[str, Callable[[Any], None]] = {
        "goal": state.set_goal,
        "plan": state.set_plan,
        "step": state.change_step,
        "artifact": state.add_artifact,
        "delegate": state.start_delegate,
        "delegate_done": state.finish_delegate,
        "turn_over": state.drop_foreground,
    }
    for name, value in event.work:
        if name in changes:
            changes[name](value)


class _State:
    """A delegate is listed as `task`, or as `task [id]` while it runs in the background."""

    def __init__(self, work: Work, session: str, scope: str) -> None:
        self._work = work
        self._place: dict[str, Any] = {"session": session, "scope": scope}

    def set_goal(self, goal: str) -> None:
        self._work.save(goal=goal, **self._place)

    def set_plan(self, steps: list[_Step]) -> None:
        doing = [step["text"] for step in steps if step.get("status") == "doing"]
        self._work.save(plan=steps, in_progress=doing, **self._place)

    def change_step(self, change: _Step) -> None:
        steps = [step if isinstance(step, dict) else {"text": step} for step in self._listed("plan")]
        if known := next((step for step in steps if step.get("id") == change.get("id") is not None), None):
            known.update(change)
        elif "text" in change:
            steps.append(change)
        self.set_plan([step for step in steps if "text" in step and step.get("status") != "dropped"])

    def add_artifact(self, path: str) -> None:
        self._work.add("artifacts", path, **self._place)

    def start_delegate(self, delegate: dict[str, str]) -> None:
        task, id = delegate["task"], delegate.get("id")
        self._work.remove("delegates", task, **self._place)
        self._work.add("delegates", f"{task} [{id}]" if id else task, **self._place)

    def finish_delegate(self, delegate: dict[str, str]) -> None:
        task, suffix = delegate.get("task"), f" [{delegate.get('id')}]"
        for entry in self._listed("delegates"):
            if isinstance(entry, str) and (entry == task or entry.endswith(suffix)):
                self._work.remove("delegates", entry, **self._place)
                task = task or entry.removesuffix(suffix)
        if task:
            self._work.mark(f"Delegated: {task}", "done", **self._place)

    def drop_foreground(self, _: None) -> None:
        """A delegate that failed or was interrupted reports nothing, and cannot outlive the turn."""
        listed = self._listed("delegates")
        running = [entry for entry in listed if not isinstance(entry, str) or entry.endswith("]")]
        if running != listed:
            self._work.save(delegates=running, **self._place)

    def _listed(self, field: str) -> list[Any]:
        value = getattr(self._work.get(**self._place), field, None)
        return value if isinstance(value, list) else []
