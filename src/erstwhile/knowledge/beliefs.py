def admit(row):
    pass


class Beliefs:
    pass
