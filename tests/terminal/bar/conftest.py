from contextlib import ExitStack

import pytest

from support import catalog, main_command

APP = """
name: inn
builtins: [shell]
options: [{name: town, default: nowhere}]
"""
SUITE = """
handlers: handlers
enums: {drink: [tea, green tea, coffee]}
commands:
  roll:
    human_name: {key: roll.name}
    description: {key: roll.description}
    severity: non-destructive
    forms:
      - {handler: roll, signature: [{name: sides, type: integer, description: How many faces}]}
      - handler: roll_named
        signature: [{name: game, description: Whose rules}, {name: times, type: integer, description: How often}]
  burn: {human_name: Burn the payroll, description: Leaves only ash., severity: destructive, signature: []}
  tally: {human_name: Tally, description: Counts each roll so far., signature: []}
  order:
    human_name: Order
    signature:
      - {name: drink, type: drink}
      - {name: iced, type: flag, description: Served cold}
      - {name: guest, option: true, optional: true, complete: guests}
      - {name: bill, type: path, option: true, optional: true}
  login: {human_name: Log in, signature: [{name: user}, {name: token, option: true, secret: true}]}
  room.book: {human_name: Book a room, handler: where, signature: []}
  unseen: {human_name: Unseen, handler: where, hidden: true, signature: []}
  where: {human_name: Where, signature: []}
  echo: {human_name: Echo, description: "<b>[red]Repeats"}
  crash: {human_name: Crash, signature: []}
  walk-out: {human_name: Walk out, signature: []}
  wait: {human_name: Wait, signature: []}
"""
HANDLERS = """
import time

def roll(sides): return f"rolled {sides}"
def roll_named(game, times): return f"{game} x{times}"
def burn(ctx): return "burnt" if ctx.confirm("Really?") else "spared"
def tally(): return {"rolls": 2}
def order(drink, iced, guest, bill): return f"served {drink}, {iced}, {guest}, {bill}"
async def guests(prefix): return {"Mara": "the keeper", "Nora": "her sister", "row=": ""}
def login(user, token): return f"welcome {user}, {len(token)}"
def where(ctx): return "in " + ctx.options["town"]
def echo(*words): return "said " + "|".join(words)
def crash(): raise ValueError("the roof fell")
def walk_out(): exit(7)  # Unlike `sys.exit`, this closes standard input.

def wait():
    print("waiting", flush=True)
    while True:
        time.sleep(0.01)
"""
TEXTS = {
    "en": {"roll.name": "Throw a die", "roll.description": "Leaves it to chance."},
    "ja": {"roll.name": "サイコロを振る", "roll.description": "結果は運に任せます。"},
    "zh_Hans": {"roll.name": "掷骰子", "roll.description": "结果全凭运气。"},
}


@pytest.fixture
def inn(project):
    files = {f"locales/{tag}/LC_MESSAGES/messages.po": catalog(texts) for tag, texts in TEXTS.items()}
    return project(SUITE, HANDLERS, APP, files)


@pytest.fixture
def open_bar(inn):
    """Start the command bar in a pseudo-terminal, and wait for its prompt."""
    from terminals import Screen

    class Bar(Screen):
        def wait_for_prompt(self, *texts):
            self.wait_until(lambda shown: shown.endswith("inn>") and all(text in shown for text in texts))

        def enter(self, line, *texts):
            """Run a line on a cleared screen, so that `texts` can't be left over from the one before."""
            self.type("\x15\x0c")
            self.wait_until(lambda shown: shown == "inn>")
            self.type(line + "\r")
            self.wait_until(lambda shown: shown != "inn>")
            self.wait_for_prompt(*texts)

        def wait_for_menu(self, *names):
            def listed(shown):
                return tuple(row.strip().split("  ")[0] for row in shown.splitlines() if row.startswith("  /"))

            self.wait_until(lambda shown: listed(shown) == names)

        def text_with(self, **look):
            """The characters on the screen that look so."""
            cells = (cell for _, row in sorted(self.screen.buffer.items()) for _, cell in sorted(row.items()))
            return "".join(cell.data for cell in cells if look.items() <= cell._asdict().items()).strip()

    with ExitStack() as stack:

        def start(*options, command=None, **keywords):
            bar = stack.enter_context(Bar([*(command or main_command(inn)), "shell", *options], cwd=inn, **keywords))
            bar.wait_for_prompt()
            return bar

        yield start
