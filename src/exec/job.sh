# The body of every job's script. It runs on the node that does the work, and script.rs sets the
# _ot_ variables above it. Set-up lines may change PATH, so our own tools go through `command -p`.
#
# It leaves these notes in $_ot_job, which job_dir.rs reads:
#   started          the node's name and the scheduler's id for the job
#   system           the operating system
#   probes-skipped   an earlier job of the series has probed this node
#   phase            building or running
#   STAGE.out, .err  the head of each stream, and in .tail its end
#   STAGE.status     the exit status, and when the stage began and ended
#   STAGE.timeout    the stage ran out of time
#   ended            how far the job got

# _ot_note NAME TEXT: a note appears whole or not at all.
_ot_note() {
    printf '%s\n' "$2" >"$_ot_job/$1.new" && command -p mv "$_ot_job/$1.new" "$_ot_job/$1"
}

_ot_end() {
    _ot_note ended "$1"
    exit 0
}

# Keeps the head of a stream as it arrives, and its tail at the end.
_ot_keep() {
    command -p dd bs=1 count="$_ot_kept" of="$_ot_job/$1" 2>/dev/null
    command -p tail -c "$_ot_kept" >"$_ot_job/$1.tail"
    : >"$_ot_job/$1.kept"
}

# _ot_stage NAME SECONDS COMMAND: runs it in a process group of its own, which ends with it.
_ot_stage() {
    exec 7> >(_ot_keep "$1.out")
    exec 8> >(_ot_keep "$1.err" 7>&-)
    local began=${EPOCHREALTIME:-$SECONDS}

    set -m
    (
        export OFFTRIAGE_STAGE=$_ot_job
        eval "$3"
    ) </dev/null >&7 2>&8 7>&- 8>&- &
    _ot_group=$!
    exec 7>&- 8>&-
    (
        command -p sleep "$2"
        : >"$_ot_job/$1.timeout"
        kill -KILL -- -"$_ot_group"
    ) </dev/null >/dev/null 2>&1 &
    _ot_timer=$!
    set +m
    disown "$_ot_timer"

    wait "$_ot_group" 2>/dev/null
    _ot_status=$?
    _ot_stop
    _ot_await_streams "$1"

    _ot_note "$1.status" "$_ot_status $began ${EPOCHREALTIME:-$SECONDS}"
    return "$_ot_status"
}

# Ends the stage that is running, if one is.
_ot_stop() {
    if [ -n "$_ot_group" ]; then
        kill -KILL -- -"$_ot_timer" -"$_ot_group" 2>/dev/null
    fi
    _ot_group=
}

# Waits up to three seconds for a stage's streams to close.
_ot_await_streams() {
    local tries
    for ((tries = 1; tries <= 300; tries++)); do
        if [ -e "$_ot_job/$1.out.kept" ] && [ -e "$_ot_job/$1.err.kept" ]; then
            return
        fi
        if ((tries % 20 == 0)); then
            _ot_stop_strays
        fi
        command -p sleep 0.01
    done
}

# A process that left the group may still hold the streams, and with them the verdict line.
_ot_stop_strays() {
    local stray
    for stray in $(command -p grep -lsxzF "OFFTRIAGE_STAGE=$_ot_job" /proc/[0-9]*/environ); do
        kill -KILL "${stray//[^0-9]/}" 2>/dev/null
    done
}

trap '_ot_stop; exit 143' TERM HUP INT
trap _ot_stop EXIT
ulimit -c 0
cd "$_ot_folder" || exit

_ot_node=$(command -p uname -n)
_ot_note started "$_ot_node ${SLURM_JOB_ID:-${FLUX_JOB_ID:-${PBS_JOBID:-$LSB_JOBID}}}"
_ot_note system "$(
    . /etc/os-release 2>/dev/null
    echo "${PRETTY_NAME:+$PRETTY_NAME, }$(command -p uname -srm)"
)"

# The set-up. A batch job's shell may not have `module` yet.
if [[ "${_ot_setup[*]}" =~ (module|ml)\  ]] && ! type module >/dev/null 2>&1; then
    for _ot_line in "$MODULESHOME/init/bash" /usr/share/{lmod/lmod,[mM]odules}/init/bash; do
        if [ -r "$_ot_line" ]; then
            . "$_ot_line"
            break
        fi
    done
fi
_ot_path=$PATH
for _ot_line in "${_ot_setup[@]}"; do
    # A site's profile may end on any status.
    eval "$_ot_line" </dev/null >>"$_ot_job/setup.log" 2>&1 ||
        [[ $_ot_line == *"/etc/profile"* ]] ||
        _ot_end "setup $_ot_line"
done
set +eu

# The probes: which compiler and which GPU are really here.
if [ "${_ot_node%%.*}" = "$_ot_probed_node" ]; then
    _ot_note probes-skipped yes
else
    _ot_has_gpu=
    if [ -n "$_ot_version" ]; then
        _ot_stage version 30 "$_ot_version"
    fi
    if [ -n "$_ot_wants_gpu" ]; then
        _ot_stage gpus 30 "PATH=\$PATH:\$_ot_path; $_ot_gpus"
    fi
    if [ -s "$_ot_job/gpus.out" ]; then
        _ot_has_gpu=yes
    fi
fi

_ot_note phase building
_ot_stage build "$_ot_build_seconds" "exec 1>&2; $_ot_build" || _ot_end build
if [ -z "$_ot_run" ]; then
    _ot_end built
fi
if [ -n "$_ot_wants_gpu" ] && [ -z "$_ot_has_gpu" ]; then
    _ot_end no-gpu
fi

_ot_note phase running
_ot_stage run "$_ot_run_seconds" "$_ot_run" || _ot_end run

# Runtimes fall back to the host silently. If the program does not say where it ran, only a trace
# can tell.
if [ -n "$_ot_wants_gpu" ] &&
    ! command -p grep -qE 'ran_on_host=|OMPVV_RESULT.* on the ' "$_ot_job"/run.{out,err}{,.tail}
then
    _ot_stage trace "$_ot_run_seconds" "export $_ot_trace_variables
        { $_ot_run
        } 2>&1 | command -p grep -m1 -E \"\$_ot_launch_pattern\""
fi
_ot_end run
