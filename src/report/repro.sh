# Exits 1 while the bug is there, 0 once it is fixed, and 125 if it could not be tested, as `git bisect run` expects.

untested() { echo "repro.sh: could not test: $1"; exit 125; }
present() { echo "repro.sh: the bug is present: $1"; exit 1; }
fixed() { echo "repro.sh: the bug is gone: $1"; exit 0; }
said() { grep -aqE -- "$1" "$repro_log"; }

repro_here=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
repro_work=$(realpath "$(mktemp -d)") || untested "no temporary folder"
repro_log=$repro_work/.log
trap 'rm -rf "$repro_work"' EXIT
cp -R "$repro_here/src/." "$repro_work" && cd "$repro_work" || untested "the sources are not beside this script"
[ -e "$repro_source" ] || untested "put $repro_source into $repro_here/src"
[ -n "$repro_build" ] || untested "the build command is not known"

if [[ "${repro_setup[*]}" == *module* ]] && ! type module >/dev/null 2>&1 && [ -r "$MODULESHOME/init/bash" ]; then
    . "$MODULESHOME/init/bash"
fi
for repro_line in "${repro_setup[@]}"; do
    echo "+ $repro_line"
    eval "$repro_line" || [[ $repro_line == *"/etc/profile"* ]] || untested "the set-up failed"
done

stage() {
    echo "+ $2"
    timeout -k 5 "$1" bash -c "$2" >"$repro_log" 2>&1 </dev/null
    repro_status=$?
    head -c 100000 "$repro_log"
    echo "(exit status $repro_status)"
    said 'command not found|error while loading shared libraries|could not find accel/|No space left' && untested "something is not installed"
    [ "$repro_status" != 126 ] && [ "$repro_status" != 127 ] || untested "a command could not be run"
}

stage "$repro_build_seconds" "$repro_build"
if [ "$repro_stage" = build ]; then
    # A compiler may also drop a feature with no more than a warning.
    [ -n "$repro_message" ] && grep -aqF -- "$repro_message" "$repro_log" && present "the compiler says: $repro_message"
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
said 'check= *fail|OMPVV_RESULT.*Test failed' && present "its own check fails"
[ "$repro_status" = 0 ] || present "it ended with status $repro_status"
if [ -n "$repro_expected" ]; then
    grep -aqF -- "$repro_expected" "$repro_log" || present "it does not print $repro_expected"
elif [ "$repro_outcome" = wrong-answer ] && ! said 'check= *pass|OMPVV_RESULT.*Test passed' && [ -n "$repro_wrong_output" ]; then
    [[ $(<"$repro_log") == *"$repro_wrong_output"* ]] && present "it prints the same wrong result"
    untested "it does not check itself, and its output has changed: compare it with the report"
fi
fixed "it passes"
