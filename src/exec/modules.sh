# Makes `module` work in a shell that does not have it yet.
if ! type module >/dev/null 2>&1; then
    for _ot_init in "$MODULESHOME/init/bash" /usr/share/{lmod/lmod,[mM]odules}/init/bash; do
        if [ -r "$_ot_init" ]; then
            . "$_ot_init"
            break
        fi
    done
fi
