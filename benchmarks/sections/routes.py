"""API routes"""


def run(lab):
    table, missed = lab.seeded.call("routes", 5, driver="web")
    print(table, end="", flush=True)
    return missed
