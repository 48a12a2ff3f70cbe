"""The figures by which maps and measures are judged. docs/benchmarks.md defines them."""
