"""The keys of the bar, beyond prompt_toolkit's usual ones for editing."""

from prompt_toolkit.buffer import Buffer
from prompt_toolkit.filters import Condition, has_focus
from prompt_toolkit.key_binding import ConditionalKeyBindings, KeyBindings, KeyBindingsBase, KeyPressEvent

from cmdloom.shell.menu import Menu


def bar_keys(buffer: Buffer, menu: Menu) -> KeyBindingsBase:
    keys = KeyBindings()

    @keys.add("enter")
    def enter(event: KeyPressEvent) -> None:
        # Accept only a row that the user selected: a guess must never run or block the line.
        if menu.moved:
            menu.take()
        else:
            event.app.exit(result=buffer.text)

    def step(direction: int) -> None:
        if menu.is_open:
            menu.move(direction)
        else:
            (buffer.auto_up if direction < 0 else buffer.auto_down)()
            menu.close()  # Or the next press would move in the recalled line's menu.

    for key, direction in (("up", -1), ("c-p", -1), ("s-tab", -1), ("down", 1), ("c-n", 1)):
        keys.add(key)(lambda event, direction=direction: step(direction))
    keys.add("tab")(lambda event: menu.complete())
    keys.add("escape")(lambda event: menu.close())
    keys.add("c-z")(lambda event: event.app.suspend_to_background())
    keys.add("c-d", filter=Condition(lambda: not buffer.text))(lambda event: event.app.exit(exception=EOFError))
    for key in ("c-c", "<sigint>"):
        keys.add(key)(lambda event: event.app.exit(exception=KeyboardInterrupt))
    return ConditionalKeyBindings(keys, has_focus(buffer))
