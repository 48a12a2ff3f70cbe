#!/bin/sh
# Put AV Viewer into this user's application menu. The folder stays where it is.
set -eu
folder=$(cd "$(dirname "$0")" && pwd)
menu="${XDG_DATA_HOME:-$HOME/.local/share}/applications"
mkdir -p "$menu"
sed "s|@FOLDER@|$(printf '%s' "$folder" | sed 's/[&|\\]/\\&/g')|" "$folder/avviewer.desktop" > "$menu/avviewer.desktop"
echo "AV Viewer is in your application menu."
