#!/bin/sh
# Trains and annotates a few synthetic notes with each preset, and keeps what numba compiled beside this script.
set -o errexit
here="$(cd "$(dirname "$0")" && pwd)"
HOME="$(mktemp -d)"
cd "$HOME"
"$here/msc" synthesize notes --notes 400
for preset in default paper; do
    "$here/msc" train colorer notes --out "$preset" --preset "$preset" -p max_epochs=1
    "$here/msc" train sections notes --out "$preset" --preset "$preset"
    "$here/msc" annotate notes --models "$preset" --format html > /dev/null
done
mv numba "$here/"
rm -r "$HOME"
