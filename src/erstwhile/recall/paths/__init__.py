"""Each path proposes a bounded set of candidates. `gathering` runs them all."""
