"""Seeded, templated corpora of any size. They show what breaks at scale, and never how good recall is."""

from erstwhile.bench.stress.corpus import SMALLEST, generate, write_exam

__all__ = ["SMALLEST", "generate", "write_exam"]
