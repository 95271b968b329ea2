/* Orrery from C (C99), and from any language that can call it. The manual's page api.md has an example.
 *
 * Every function is thread-safe, even on a shared handle, but freeing a handle must be its last use. No function
 * prints, exits, throws or installs a signal handler. Strings are UTF-8. `options` is a JSON object, or NULL for none.
 */
#ifndef ORRERY_H
#define ORRERY_H

/* NOLINTBEGIN(modernize-*, readability-identifier-naming, performance-enum-size, cppcoreguidelines-*): this is C. */
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The exit statuses of the command line. */
typedef enum orrery_status {
    ORRERY_OK = 0,
    ORRERY_FAILED = 1,     /* A run, a self-test or a write failed. */
    ORRERY_BAD_INPUT = 2,  /* An argument, a project or data were refused. */
    ORRERY_NO_BACKEND = 3, /* The requested backend is unavailable. */
    ORRERY_INTERRUPTED = 130
} orrery_status;

typedef struct orrery_project orrery_project;
typedef struct orrery_result orrery_result;
typedef struct orrery_stepper orrery_stepper;
typedef struct orrery_token orrery_token;

struct DLManagedTensor; /* From dlpack.h, which only those who use it need. */

enum { ORRERY_FLOAT32, ORRERY_FLOAT64, ORRERY_COMPLEX64, ORRERY_COMPLEX128, ORRERY_INT64, ORRERY_TEXT };

/* A contiguous array in C order. A complex value is a real part followed by an imaginary part. */
typedef struct orrery_array {
    const void* data;
    int type; /* One of the above. */
    size_t rank;
    const size_t* shape;

    /* Set only in the arrays of a result. */
    size_t item_bytes; /* The size of one element. Strings are padded to it with zeros. */
    const char* unit;  /* "1" if dimensionless, and "" if the unit is the user's own. */
} orrery_array;

/* Called on the run's thread, and may cancel the token. `seconds_left` is negative while it is unknown. */
typedef void (*orrery_progress)(double fraction, double seconds_left, const char* activity, void* user);

const char* orrery_version(void);

/* The error message of this thread's last call, or "" after ORRERY_OK. Valid until the thread's next call. */
const char* orrery_last_error(void);

/* The same error as JSON: {"message", "file", "line", "key", "fix"}. Free it with `orrery_free_text`. NULL if out of
 * memory. `fix` maps dotted paths to values with which the run should complete, and is empty if none are known. */
char* orrery_last_error_json(void);

/* Frees a string that was returned through a `char**`. Like all the free functions, it accepts NULL. */
void orrery_free_text(char* text);

/* ---- The process ---- */

/* As `orrery models --json`. */
orrery_status orrery_models(char** json);

/* As `orrery devices --json`. Options: selftest and benchmark (true, or prefixes of problem names), save, report,
 * ceilings, backend, device, precision. `*json` is also set on ORRERY_FAILED and ORRERY_INTERRUPTED. `token` may be
 * NULL. */
orrery_status orrery_devices(const char* options, const orrery_token* token, char** json);

/* Sets defaults for keys of [compute], which override the environment but not a project. A null removes one. */
orrery_status orrery_set_defaults(const char* options);

/* Adds a folder to search for NVRTC, cuFFT and cuBLAS. Call it before the first use of a GPU. */
orrery_status orrery_add_cuda_folder(const char* path);

/* The memory of each open GPU: {"devices": [{backend, index, name, used_bytes, pooled_bytes, free_bytes}]}. */
orrery_status orrery_memory(char** json);

/* Releases the memory that is pooled for later runs. */
orrery_status orrery_free_pool(void);

/* ---- Projects. They are validated when they run. ---- */

orrery_status orrery_project_from_file(const char* path, orrery_project** project);

/* `path` names the project in messages, and data paths are relative to its folder. It may be NULL. */
orrery_status orrery_project_from_text(const char* text, const char* path, orrery_project** project);

/* As `--set KEY=VALUE`: a dotted path and a TOML value. A value that is not valid TOML is taken as a string. */
orrery_status orrery_project_set(orrery_project* project, const char* key, const char* value);

/* Sets a key to a copy of this array. A saved result includes the array. */
orrery_status orrery_project_bind(orrery_project* project, const char* key, const orrery_array* array);

/* The same without the copy, for a large array of float32, float64 or complex128. It must stay valid until the project
 * and the results of its runs are freed, and must not change during a run. If it changes later, see
 * `orrery_result_save`. */
orrery_status orrery_project_borrow(orrery_project* project, const char* key, const orrery_array* array);

/* Sets a key to a copy of a table, whose columns are then chosen as a file's are. `array` is a real matrix. `columns`
 * is JSON, all of it optional: {"names": [NAME, …], "dates": [COLUMN, …], "texts": [[COLUMN, [TEXT, …]], …],
 * "has_index": false}. Columns count from 0. Dates are seconds since 1970. Texts replace a column's numbers. An index
 * is the first column, and is used only by a key that wants times or row labels. */
orrery_status orrery_project_bind_table(orrery_project* project, const char* key, const orrery_array* array,
                                        const char* columns);

/* Sets a key to a contiguous tensor. One on the host is copied. One on a CUDA device is borrowed until the run or the
 * start has returned, and makes the backend `auto` choose that device. The caller still calls its deleter. */
orrery_status orrery_project_bind_tensor(orrery_project* project, const char* key,
                                         const struct DLManagedTensor* tensor);

void orrery_project_free(orrery_project* project);

/* ---- Runs ---- */

/* Once cancelled, a token stops every call that it is passed to. */
orrery_status orrery_token_new(orrery_token** token);
orrery_status orrery_cancel(orrery_token* token);
void orrery_token_free(orrery_token* token);

/* Options: any key of [compute]; output, resume, force, max_time, verbose, allow_kernel_source. Without an output the
 * result stays in memory. `token` and `progress` may be NULL.
 * A run that was refused sets `*result` to NULL. One that failed or was stopped returns a partial result. */
orrery_status orrery_run(const orrery_project* project, const char* options, const orrery_token* token,
                         orrery_progress progress, void* user, orrery_result** result);

/* ---- Step by step. `orrery_models` lists the arguments of each model's steps. ---- */

/* Prepares a project whose steps' data may be missing, and keeps its state. Options: any key of [compute];
 * allow_kernel_source. `token` may be NULL. The project may then be freed, but not the arrays that it has borrowed. */
orrery_status orrery_start(const orrery_project* project, const char* options, const orrery_token* token,
                           orrery_stepper** stepper);

typedef struct orrery_argument {
    const char* name;                     /* NULL for the model's first argument. */
    orrery_array array;                   /* Of rank 0 for a number. It is read during the call only. */
    const struct DLManagedTensor* tensor; /* In place of the array, or NULL. */
} orrery_argument;

/* Takes one step. For a model without a state that is a run, with each argument as the key of that name in [setup], and
 * with the keys that were set on the project `changes`. Both `changes` and `token` may be NULL.
 * Another step may follow ORRERY_BAD_INPUT or ORRERY_INTERRUPTED. */
orrery_status orrery_step(orrery_stepper* stepper, const orrery_argument* arguments, size_t count,
                          const orrery_project* changes, const orrery_token* token);

/* Changes a key of [setup] or [parameters] from the next step on, as `orrery_project_set` does. */
orrery_status orrery_stepper_set(orrery_stepper* stepper, const char* key, const char* value);

/* The same for all the keys that were set or bound on `changes`, a project whose text is ignored. */
orrery_status orrery_stepper_apply(orrery_stepper* stepper, const orrery_project* changes);

/* {"arguments": [NAME, …], "has_state", "live_arrays": [NAME, …]} */
orrery_status orrery_stepper_describe(orrery_stepper* stepper, char** json);

/* The results of the latest step, whichever that is. The stepper owns this result, which cannot be saved. Pointers into
 * it are valid until the next call on it or on the stepper. */
orrery_status orrery_stepper_result(orrery_stepper* stepper, const orrery_result** result);

/* A part of the state, which the caller may read and write between steps. It is on the stepper's CUDA device, or else
 * on the host, and stays valid until its deleter is called, even after the stepper is freed. */
orrery_status orrery_stepper_array(orrery_stepper* stepper, const char* name, struct DLManagedTensor** tensor);

void orrery_stepper_free(orrery_stepper* stepper);

/* ---- Results. Pointers into a result are valid until it is freed. ---- */

orrery_status orrery_result_open(const char* path, orrery_result** result);

/* {"attributes": {…}, "project", "path", "datasets": {NAME: {shape, unit, axes, columns, column_units}}} */
orrery_status orrery_result_describe(const orrery_result* result, char** json);

orrery_status orrery_result_names(const orrery_result* result, const char* const** names, size_t* count);

/* The run's log. Warnings begin with "warning: ". */
orrery_status orrery_result_notes(const orrery_result* result, const char* const** notes, size_t* count);

/* A dataset's valid entries. For a result in a file, they are read on first use. */
orrery_status orrery_result_array(const orrery_result* result, const char* name, orrery_array* array);

/* Computes a formula of the datasets, as an entry of [analysis] is. `*value` has the one dataset "value". It cannot be
 * saved, and must be freed. */
orrery_status orrery_result_evaluate(const orrery_result* result, const char* formula, orrery_result** value);

/* Options: force, to replace a file; omit_changed_inputs, to leave out borrowed arrays that have changed since the run.
 * Without that, such an array is refused, and the error's key is "omit_changed_inputs". */
orrery_status orrery_result_save(const orrery_result* result, const char* path, const char* options);

void orrery_result_free(orrery_result* result);

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*, readability-identifier-naming, performance-enum-size, cppcoreguidelines-*) */

#endif
