# A shell that is not a login shell may not have `module` yet.
if ! type module >/dev/null 2>&1; then
    for _ot_name in "$MODULESHOME/init/bash" /usr/share/{lmod/lmod,[mM]odules}/init/bash; do
        if [ -r "$_ot_name" ]; then
            . "$_ot_name"
            break
        fi
    done
fi
