"""The fixtures that these tests share."""

from record.generated_programs import compare  # noqa: F401
