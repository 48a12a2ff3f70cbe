# Debian and its relatives. Elsewhere: uv run avviewer, uv run pytest.
SYSTEM_PACKAGES = python3-venv fonts-dejavu-core libdbus-1-3 libegl1 libfontconfig1 libgl1 libglib2.0-0 \
	libx11-xcb1 libxcb-cursor0 libxcb-icccm4 libxcb-image0 libxcb-keysyms1 libxcb-randr0 \
	libxcb-render-util0 libxcb-shape0 libxcb-xkb1 libxkbcommon-x11-0 libxkbcommon0
SUDO = $(if $(filter 0,$(shell id -u)),,sudo)
UV = .tools/bin/uv

.PHONY: run test app setup system-packages

run: setup
	.venv/bin/avviewer

test: setup
	@# Through pip, which can be configured to take PyTorch's much smaller CPU build.
	.tools/bin/pip --python .venv/bin/python install --quiet torch==2.13.0
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy
	.venv/bin/lint-imports
	.venv/bin/pytest --numprocesses 2 --dist worksteal

app: $(UV)
	$(UV) run --frozen --group package python packaging/build.py

setup: $(UV)
	$(UV) sync --frozen --inexact

$(UV): | system-packages
	python3 -m venv .tools
	.tools/bin/pip install --quiet uv

system-packages:
	@apt-get install --simulate --no-upgrade $(SYSTEM_PACKAGES) 2>&1 | grep -qE '^(Inst |E: )' || exit 0; \
	$(SUDO) apt-get update && $(SUDO) apt-get install --yes --no-upgrade $(SYSTEM_PACKAGES)
