"""Admin pages"""


def run(lab):
    table, missed = lab.seeded.call("pages", 5, driver="web")
    print(table, end="", flush=True)
    return missed
