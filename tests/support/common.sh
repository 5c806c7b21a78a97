# shellcheck shell=bash
# What tests/run and tests/lint share. Both work from the top of the project.

# Debian's pytest and venv belong to this interpreter, whichever python3 comes first on PATH.
export PYTHON=${PYTHON:-/usr/bin/python3}

# Dozens of programs are linked, and gold needs a third of the usual linker's time.
if command -v ld.gold >/dev/null; then export CC_LD=${CC_LD:-gold}; fi

# configure_in FOLDER [MESON_OPTION...]
configure_in() {
    local folder=$1
    shift
    if [[ -f $folder/build.ninja ]]; then
        meson setup --reconfigure "$folder" -Dtests=enabled "$@"
    else
        meson setup "$folder" -Dtests=enabled "$@"
    fi
}
