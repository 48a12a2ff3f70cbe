#!/bin/sh
# Put AV Viewer into this user's application menu, and let a double click open a study. The folder stays where it is.
set -eu
folder=$(cd "$(dirname "$0")" && pwd)
data="${XDG_DATA_HOME:-$HOME/.local/share}"
menu="$data/applications"
mkdir -p "$menu" "$data/mime/packages"
sed "s|@FOLDER@|$(printf '%s' "$folder" | sed 's/[&|\\]/\\&/g')|" "$folder/avviewer.desktop" > "$menu/avviewer.desktop"
cp "$folder/avviewer-study.xml" "$data/mime/packages/"
# Every desktop has these two. A bare window manager does not, and has no use for them.
! command -v update-mime-database >/dev/null || update-mime-database "$data/mime"
! command -v update-desktop-database >/dev/null || update-desktop-database "$menu"
echo "AV Viewer is in your application menu."
