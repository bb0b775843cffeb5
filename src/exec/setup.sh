# Runs a job's set-up lines, and writes a script that gives another shell the state that they leave.
# setup.rs sets _ot_lines, _ot_modules and _ot_state above this. Until all lines have worked, the file
# holds only the number of the line that is running.

_ot_known=" $(compgen -v | command -p tr '\n' ' ') "
_ot_exported=$(compgen -e)
_ot_folder=$(pwd -P)
_ot_temporary=$TMPDIR

if [[ "${_ot_lines[*]}" =~ (module|ml)\  ]]; then
    eval "$_ot_modules"
fi

for _ot_number in "${!_ot_lines[@]}"; do
    echo "$_ot_number" >|"$_ot_state"
    # A site's profile may end on any status.
    eval "${_ot_lines[_ot_number]}" || [[ ${_ot_lines[_ot_number]} == *"/etc/profile"* ]] || exit
    set +eu
done

{
    for _ot_name in $_ot_exported; do
        [ -n "${!_ot_name+set}" ] || echo "unset $_ot_name"
    done

    _ot_exported=" $(compgen -e | command -p tr '\n' ' ') "
    for _ot_name in $(compgen -v); do
        case $_ot_name in
            _ | _ot_* | BASH_REMATCH | BASHOPTS | SHELLOPTS | PIPESTATUS | PWD | OLDPWD | SHLVL) ;;
            TMPDIR) [ "$TMPDIR" = "$_ot_temporary" ] || declare -p TMPDIR ;;
            # The shell's own variables are those that were there before, and are not exported.
            *) [[ $_ot_known == *" $_ot_name "* && $_ot_exported != *" $_ot_name "* ]] || declare -p "$_ot_name" ;;
        esac
    done

    shopt -p extglob
    declare -f
    umask -p
    for _ot_name in s l n v; do
        printf 'ulimit -S -%s ' "$_ot_name"
        ulimit -S "-$_ot_name"
    done

    # The set-up may have gone to the folder of the original run, but our copy is what we build.
    [[ $(pwd -P) != "$_ot_folder"/* ]] || printf 'cd %q\n' "$PWD"
} >|"$_ot_state"
