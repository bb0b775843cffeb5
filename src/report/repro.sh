# Exits 1 while the bug is there, 0 once it is fixed, and 125 if it could not be tested or fails another way,
# as `git bisect run` expects.

untested() { echo "repro.sh: could not test: $1"; exit 125; }
present() { echo "repro.sh: the bug is present: $1"; exit 1; }
fixed() { [ -z "$repro_doubt" ] || untested "$1, but $repro_doubt"; echo "repro.sh: the bug is gone: $1"; exit 0; }
said() { grep -aqE -- "$1" "$repro_log"; }
checked() { grep -aqiE -- "RESULT.*check= *$1|OMPVV_RESULT.*Test $1" "$repro_log"; }
printed() { [[ $(tr -d '\000' <"$repro_log") == *"$1"* ]]; }

repro_here=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
repro_work=$(realpath "$(mktemp -d)") || untested "no temporary folder"
repro_log=$repro_work/.log
trap 'rm -rf "$repro_work"' EXIT
cp -R "$repro_here/$repro_folder/." "$repro_work" && cd "$repro_work" || untested "the sources are not beside this script"
[ -e "$repro_source" ] || untested "put $repro_source into $repro_here/$repro_folder"
[ -n "$repro_build" ] || untested "the build command is not known"

if [[ "${repro_setup[*]}" == *module* ]] && ! type module >/dev/null 2>&1 && [ -r "$MODULESHOME/init/bash" ]; then
    . "$MODULESHOME/init/bash"
fi
for repro_line in "${repro_setup[@]}"; do
    echo "+ $repro_line"
    eval "$repro_line" || [[ $repro_line == *"/etc/profile"* ]] || untested "the set-up failed"
done
[[ $(pwd -P)/ == "$repro_work"/* ]] || cd "$repro_work" || untested "the work folder is gone"

stage() {
    echo "+ $2"
    # The pipe closes only once every child is done with it, so no late verdict is missed.
    timeout -k 5 "$1" bash -c "$2" 2>&1 </dev/null | timeout $(($1 + 10)) sed $'s/\e\\[[0-9;]*[A-Za-z]//g' >"$repro_log"
    repro_statuses=("${PIPESTATUS[@]}")
    repro_status=${repro_statuses[0]}
    head -c 100000 "$repro_log"
    echo "(exit status $repro_status)"
    [ "${repro_statuses[1]}" = 0 ] || [ "$repro_status" != 0 ] || checked fail || untested "not all of its output could be read"
    if [[ $repro_status =~ ^(129|130|137|143)$ ]] && [ "$repro_outcome" != timeout ] && [ "$repro_status" != "$repro_old_status" ]; then
        checked fail || untested "it was killed from outside"
    fi
    said 'command not found|error while loading shared libraries|could not find accel/|No space left' && untested "something is not installed"
    [ "$repro_status" != 126 ] && [ "$repro_status" != 127 ] || untested "a command could not be run"
}

# Whether the run meets one of the patterns that say what a correct run looks like.
as_expected() {
    local pattern ending="RUN_FAIL rc=$repro_status" signal=$((repro_status - 128))
    ((signal > 0 && signal < 32)) && ending="RUN_FAIL rc=-$signal signal=$signal"
    ((repro_status == 0)) && ending="RUN_OK rc=0"
    for pattern in "${repro_output_patterns[@]}"; do
        [ "$repro_status" = 0 ] && grep -aqzP -- "$pattern" "$repro_log" && return
    done
    for pattern in "${repro_result_patterns[@]}"; do
        { echo "$ending"; cat "$repro_log"; } | grep -aqzP -- "$pattern" && return
    done
    return 1
}

# The run has failed. If that is another failure than the reported one, it says nothing about this bug.
failed() {
    local has_crashed= has_error=
    [[ $repro_status =~ ^(124|13[2-9])$ ]] && [ "$repro_status" != "$repro_old_status" ] && has_crashed=yes
    [ "$repro_status" != 0 ] && ! checked fail && said '([Ee]rror|ERROR|[Ff]atal|libgomp):' && has_error=yes
    case $repro_outcome in
        timeout) [ "$repro_status" = 124 ] ;;
        wrong-answer) [ -z "$has_crashed$has_error" ] ;;
        host-fallback) false ;;
        crash) [ "$repro_status" = "$repro_old_status" ] || { [ -n "$repro_message" ] && printed "$repro_message"; } ;;
        *) [ -z "$repro_message" ] || printed "$repro_message" ;;
    esac && present "$1"
    untested "it fails another way: $1"
}

stage "$repro_build_seconds" "$repro_build"
if [ "$repro_stage" = build ]; then
    # A compiler may also drop a feature with no more than a warning.
    [ -n "$repro_message" ] && grep -aqF -- "$repro_message" "$repro_log" && present "the compiler says: $repro_message"
    [ "$repro_status" = 0 ] && said '(: |^)([Ff]atal |internal compiler )?[Ee]rror: ' && untested "the build exits well, but prints an error"
    [ "$repro_status" = 0 ] && fixed "it builds"
    [ "$repro_outcome" = timeout ] && [ "$repro_status" = 124 ] && present "the build timed out"
    [ "$repro_outcome" != timeout ] && [ -z "$repro_message" ] && present "the build fails"
    untested "the build fails another way"
fi
[ "$repro_status" = 0 ] || untested "the build fails"
[ -n "$repro_run" ] || untested "the run command is not known"

stage "$repro_run_seconds" "$repro_run"
if [ -n "$repro_wants_gpu" ]; then
    said 'device type [a-z]+ not supported|[Nn]o (CUDA-capable |ROCm-capable )?device|NoDevice|only the host device|device not found' && untested "no GPU"
    if said 'ran_on_host= *1|OMPVV_RESULT.* on the host' || ! said 'ran_on_host= *0|OMPVV_RESULT.* on the device'; then
        [ -e /dev/kfd ] || [ -e /dev/dri/renderD128 ] || { [ -e /dev/nvidiactl ] && [ "${CUDA_VISIBLE_DEVICES-0}" != "" ]; } || untested "no GPU"
    fi
    if said 'ran_on_host= *1|OMPVV_RESULT.* on the host'; then
        [ "$repro_outcome" = host-fallback ] && present "it ran on the host"
        untested "it ran on the host, not on the GPU"
    fi
fi
checked fail && failed "its own check fails"
if [ $((${#repro_output_patterns[@]} + ${#repro_result_patterns[@]})) != 0 ]; then
    as_expected || failed "it does not end as a correct run does"
    repro_status=0
fi
checked skip && untested "it skipped itself"
[ "$repro_status" = 0 ] || failed "it ended with status $repro_status"
[ -z "$repro_expected" ] || printed "$repro_expected" || failed "it does not print $repro_expected"
if [ -n "$repro_needs_oracle" ]; then
    [ -n "$repro_wrong_output" ] && printed "$repro_wrong_output" && present "it prints the same wrong result"
    untested "it does not check itself: compare its output with the report"
fi
[ -z "$repro_checks_itself" ] || checked pass || untested "it did not print its verdict"

# Runtimes fall back to the host silently.
if [ -n "$repro_wants_gpu" ] && ! said 'ran_on_host= *0|OMPVV_RESULT.* on the device'; then
    timeout -k 5 "$repro_run_seconds" bash -c "export $repro_trace_variables; $repro_run" 2>&1 </dev/null |
        grep -aqE -- "$repro_launch_pattern" || untested "nothing shows that the GPU ran it"
fi
fixed "it passes"
