def jar_add(ctx, name, size, keeps, price, labels, dry_run):
    place = ctx.text("{size} {name} on shelf {shelf}", size=size, name=name, shelf=ctx.options["shelf"])
    facts = [ctx.plural("{n} day", "{n} days", keeps.days), str(price), *map("=".join, (labels or {}).items())]
    return f"{place}: {', '.join(facts)}"
