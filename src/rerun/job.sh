# Runs on the node that does the work. Exit statuses cannot tell a scheduler's trouble from a test's,
# so it leaves its own notes in $_ot_job. Set-up lines may change PATH, hence `command -p`.

_ot_note() { printf '%s\n' "$2" >"$_ot_job/$1.new" && command -p mv "$_ot_job/$1.new" "$_ot_job/$1"; }

# Keeps the head of a stream as it arrives, and its tail at the end.
_ot_keep() {
    command -p dd bs=1 count="$_ot_kept" of="$_ot_job/$1" 2>/dev/null
    command -p tail -c "$_ot_kept" >"$_ot_job/$1.tail"
    : >"$_ot_job/$1.kept"
}

# _ot_stage NAME SECONDS COMMAND: in a process group of its own, which ends with it.
_ot_stage() {
    exec 7> >(_ot_keep "$1.out")
    exec 8> >(_ot_keep "$1.err" 7>&-)
    local began=${EPOCHREALTIME:-$SECONDS} waited=0
    set -m
    (export OFFTRIAGE_STAGE=$_ot_job; eval "$3") </dev/null >&7 2>&8 7>&- 8>&- &
    _ot_group=$!
    exec 7>&- 8>&-
    (command -p sleep "$2"; : >"$_ot_job/$1.timeout"; kill -KILL -- -"$_ot_group") </dev/null >/dev/null 2>&1 &
    _ot_timer=$!
    set +m
    disown "$_ot_timer"
    wait "$_ot_group" 2>/dev/null
    _ot_status=$?
    _ot_stop
    until [ -e "$_ot_job/$1.out.kept" ] && [ -e "$_ot_job/$1.err.kept" ] || [ $((waited += 1)) -gt 300 ]; do
        [ $((waited % 20)) != 0 ] || _ot_stop_strays
        command -p sleep 0.01
    done
    _ot_note "$1.status" "$_ot_status $began ${EPOCHREALTIME:-$SECONDS}"
    return "$_ot_status"
}

_ot_stop() { [ -z "$_ot_group" ] || kill -KILL -- -"$_ot_timer" -"$_ot_group" 2>/dev/null; _ot_group=; }

# A process that left the group may still hold the streams, and with them the verdict line.
_ot_stop_strays() {
    local stray
    for stray in $(command -p grep -lsxzF "OFFTRIAGE_STAGE=$_ot_job" /proc/[0-9]*/environ); do kill -KILL "${stray//[^0-9]/}" 2>/dev/null; done
}

_ot_end() { _ot_note ended "$1"; exit 0; }

# One line for each GPU: product name, architecture, driver.
_ot_gpus() {
    if [ "${CUDA_VISIBLE_DEVICES-0}" != "" ] && [ "${CUDA_VISIBLE_DEVICES-0}" != -1 ]; then
        nvidia-smi ${CUDA_VISIBLE_DEVICES:+--id="${CUDA_VISIBLE_DEVICES%%,*}"} --query-gpu=name,compute_cap,driver_version --format=csv,noheader 2>/dev/null | grep ', [0-9]'
    fi
    if [ "${ROCR_VISIBLE_DEVICES-0}" != "" ] && [ "${HIP_VISIBLE_DEVICES-0}" != -1 ]; then
        rocminfo 2>/dev/null | awk -v rocm="$(cat "${ROCM_PATH:-/opt/rocm}/.info/version" 2>/dev/null)" '
            $1 == "Name:" { arch = $2 }
            /Marketing Name:/ && arch ~ /^gfx/ { sub(/.*Name: */, ""); sub(/ *$/, ""); print $0 ", " arch ", " (rocm ? "ROCm " rocm : ""); seen = 1 }
            END { exit !seen }' ||
            awk '$1 == "gfx_target_version" && $2 > 0 { printf ", gfx%d%x%x, \n", $2 / 10000, $2 / 100 % 100, $2 % 100 }' \
                /sys/class/kfd/kfd/topology/nodes/*/properties 2>/dev/null
    fi
    xpu-smi discovery 2>/dev/null | sed -n 's/.*Device Name: *\(.*[^ |]\).*/\1, , /p'
}

trap '_ot_stop; exit 143' TERM HUP INT
trap _ot_stop EXIT
ulimit -c 0
cd "$_ot_folder" || exit
_ot_note started "$(command -p uname -n) ${SLURM_JOB_ID:-${FLUX_JOB_ID:-${PBS_JOBID:-$LSB_JOBID}}}"
_ot_note system "$(. /etc/os-release 2>/dev/null; echo "${PRETTY_NAME:+$PRETTY_NAME, }$(command -p uname -srm)")"

if ! type module >/dev/null 2>&1; then
    for _ot_line in "$MODULESHOME/init/bash" /usr/share/lmod/lmod/init/bash /usr/share/[mM]odules/init/bash; do
        if [ -r "$_ot_line" ] && [[ "${_ot_setup[*]}" =~ (module|ml)\  ]]; then . "$_ot_line"; break; fi
    done
fi
_ot_path=$PATH
for _ot_line in "${_ot_setup[@]}"; do
    # A site's profile may end on any status.
    eval "$_ot_line" </dev/null >>"$_ot_job/setup.log" 2>&1 || [[ $_ot_line == *"/etc/profile"* ]] || _ot_end "setup $_ot_line"
done
set +eu

[ -z "$_ot_version" ] || _ot_stage version 30 "$_ot_version"
[ -z "$_ot_wants_gpu" ] || _ot_stage gpus 30 'PATH=$PATH:$_ot_path; _ot_gpus'

_ot_note phase building
_ot_stage build "$_ot_build_seconds" "exec 1>&2; $_ot_build" || _ot_end build
[ -n "$_ot_run" ] || _ot_end built
[ -z "$_ot_wants_gpu" ] || [ -s "$_ot_job/gpus.out" ] || _ot_end no-gpu

_ot_note phase running
if _ot_stage run "$_ot_run_seconds" "$_ot_run" && [ -n "$_ot_wants_gpu" ] &&
    ! command -p grep -qE 'ran_on_host=|OMPVV_RESULT.* on the ' "$_ot_job"/run.{out,err}{,.tail}; then
    # The program does not say where it ran, and runtimes fall back to the host silently. Only a trace can tell.
    _ot_stage trace "$_ot_run_seconds" "export GOMP_DEBUG=1 LIBOMPTARGET_INFO=16 NVCOMPILER_ACC_NOTIFY=1 CRAY_ACC_DEBUG=1
        { $_ot_run
        } 2>&1 | command -p grep -m1 -E 'kernel .*: launch|Launching kernel|launch CUDA kernel|ACC: Execute kernel|GCN debug: (Launching|Kernel)'"
fi
_ot_end run
