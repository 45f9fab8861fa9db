def open_shelf(owner):
    return owner


def tidy(title):
    return title.strip()


def titles(prefix):
    return ["Emma"]


def book_add(ctx, title, copies):
    return ctx.text("added", n=copies, owner=ctx.scope, title=title)


def find(ctx):
    return [{"title": "Emma"}]


def think(agent, source, target, ask):
    answer = agent.llm.chat_completion(agent.prompt_builder(ask, {"seen": agent.memory.retrieve(source)}))
    agent.memory.store(answer, target)
    return answer
