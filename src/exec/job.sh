# The body of every job's script. It runs on the node that does the work, and script.rs sets the
# _ot_ variables above it. Set-up lines may change PATH, so our own tools go through `command -p`.
#
# It leaves these notes in $_ot_job, which job_dir.rs reads:
#   started          the node's name and the scheduler's id for the job
#   system           the operating system
#   probes-skipped   an earlier job of the series has probed this node
#   phase            building or running
#   STAGE.out, .err  the head of each stream, and in .tail its end
#   STAGE.out.said   the stream's distinct verdict lines, wherever they were; likewise for .err
#   STAGE.out.kept   all of the stream was read, and those three files are whole; likewise for .err
#   STAGE.cut-off    a process still held a stream when the stage ended, and was killed
#   STAGE.stopped    the stage ran out of time while it was suspended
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
_ot_keep_ends() {
    command -p dd bs=1 count="$_ot_kept" of="$_ot_job/$1" 2>/dev/null
    local status=$?
    command -p tail -c "$_ot_kept" >"$_ot_job/$1.tail" && return "$status"
}

# Prints the first verdict line of each kind. A stream may be endless, and so may one line of it.
_ot_verdicts() {
    command -p tr -d '\000' | command -p fold -b -w 100000 | LC_ALL=C command -p awk '
        /RESULT/ {
            gsub(/\033\[[0-9;]*[A-Za-z]/, "")
            start = index($0, "RESULT")
            line = substr($0, start > 6 ? start - 6 : 1, 1000)
            words = tolower(line)
            kind = (words ~ /check= *fail|test failed/) (words ~ /check= *pass|test passed/)
            kind = kind (words ~ /check= *skip|test skipped/) (line ~ /OMPVV_RESULT/)
            kind = kind (words ~ /host= *1|on the host/) (words ~ /host= *0|on the device/)
            if (kind ~ /1/ && !seen[kind]++) print line
        }'
}

# Reads a whole stream. A verdict may be anywhere in it, so it is searched before it is cut.
_ot_keep() {
    set -o pipefail
    { command -p tee /dev/fd/3 | _ot_keep_ends "$1"; } 3>&1 | _ot_verdicts >"$_ot_job/$1.said" &&
        : >"$_ot_job/$1.kept"
    : >"$_ot_job/$1.closed"
}

# _ot_time NAME SECONDS: ends the stage once its time is up. It counts single seconds, so that the
# time in which the whole job is suspended does not count.
_ot_time() {
    local second
    for ((second = 0; second < $2; second++)); do
        command -p sleep 1
    done

    if command -p grep -qsE "\) [Tt] [0-9]+ $_ot_group " /proc/[0-9]*/stat; then
        : >"$_ot_job/$1.stopped"
    fi
    : >"$_ot_job/$1.timeout"
    kill -KILL -- -"$_ot_group"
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
    _ot_time "$1" "$2" </dev/null >/dev/null 2>&1 &
    _ot_timer=$!
    set +m
    disown "$_ot_timer"

    wait "$_ot_group" 2>/dev/null
    _ot_status=$?
    local ended=${EPOCHREALTIME:-$SECONDS}
    kill -KILL -- -"$_ot_timer" 2>/dev/null

    # A child that outlives the command may have its verdict yet to print.
    if ! _ot_await 100 "$1.out" "$1.err"; then
        : >"$_ot_job/$1.cut-off"
        _ot_stop
        _ot_stop_strays
        _ot_await 200 "$1.out" "$1.err"
    fi
    _ot_stop

    _ot_note "$1.status" "$_ot_status $began $ended"
    return "$_ot_status"
}

# Ends the stage that is running, if one is.
_ot_stop() {
    if [ -n "$_ot_group" ]; then
        kill -KILL -- -"$_ot_timer" -"$_ot_group" 2>/dev/null
    fi
    _ot_group=
}

# _ot_await TRIES STREAM STREAM: waits for both to close, and looks a hundred times a second.
_ot_await() {
    local tries
    for ((tries = 0; tries < $1; tries++)); do
        if [ -e "$_ot_job/$2.closed" ] && [ -e "$_ot_job/$3.closed" ]; then
            return 0
        fi
        command -p sleep 0.01
    done
    return 1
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
_ot_failed_line=
exec 9> >(_ot_keep setup.log)
for _ot_line in "${_ot_setup[@]}"; do
    # A site's profile may end on any status.
    if ! eval "$_ot_line" </dev/null >&9 2>&1 && [[ $_ot_line != *"/etc/profile"* ]]; then
        _ot_failed_line=$_ot_line
        break
    fi
done
exec 9>&-
set +eu
if [ -n "$_ot_failed_line" ]; then
    _ot_await 100 setup.log setup.log
    _ot_end "setup $_ot_failed_line"
fi

# The set-up may have gone to the folder of the original run, but our copy is what we build.
if [[ $(pwd -P)/ != "$(cd "$_ot_folder" && pwd -P)"/* ]]; then
    cd "$_ot_folder" || exit
fi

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
    ! command -p grep -qE 'ran_on_host=|OMPVV_RESULT.* on the ' "$_ot_job"/run.{out,err}.said
then
    _ot_stage trace "$_ot_run_seconds" "export $_ot_trace_variables
        { $_ot_run
        } 2>&1 | command -p grep -m1 -E \"\$_ot_launch_pattern\""
fi
_ot_end run
