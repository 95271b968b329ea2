/* Orrery's C API for R's .Call. Arrays cross in C order, and their "dim" is Orrery's shape reversed. */
#include <R.h>
#include <R_ext/Rdynload.h>
#include <Rinternals.h>
#include <orrery.h>
#include <stdint.h>
#include <string.h>

static SEXP take_text(char* text) {
    SEXP copy = Rf_mkCharCE(text != NULL ? text : "{}", CE_UTF8);
    orrery_free_text(text);
    return Rf_ScalarString(copy);
}

/* Signals the thread's last error as an R condition. */
static void check(orrery_status status) {
    if (status == ORRERY_OK) return;
    SEXP json = PROTECT(take_text(orrery_last_error_json()));
    SEXP package = PROTECT(R_FindNamespace(Rf_mkString("orrery")));
    SEXP code = PROTECT(Rf_ScalarInteger((int)status));
    Rf_eval(PROTECT(Rf_lang3(Rf_install("raise"), code, json)), package);
}

static const char* text_of(SEXP text) {
    return Rf_translateCharUTF8(Rf_asChar(text));
}

static void* address_of(SEXP handle) {
    if (TYPEOF(handle) != EXTPTRSXP || R_ExternalPtrAddr(handle) == NULL)
        Rf_error("this is not a result or stepper of the running R process");
    return R_ExternalPtrAddr(handle);
}

static void free_project(SEXP handle) {
    orrery_project_free(R_ExternalPtrAddr(handle));
}

static void free_result(SEXP handle) {
    orrery_result_free(R_ExternalPtrAddr(handle));
}

static void free_stepper(SEXP handle) {
    orrery_stepper_free(R_ExternalPtrAddr(handle));
}

static SEXP handle_for(void* address, R_CFinalizer_t release) {
    SEXP handle = PROTECT(R_MakeExternalPtr(address, R_NilValue, R_NilValue));
    R_RegisterCFinalizer(handle, release);
    UNPROTECT(1);
    return handle;
}

/* `values` is a double or complex array, or a single number without "dim". */
static orrery_array array_of(SEXP values) {
    SEXP extents = Rf_getAttrib(values, R_DimSymbol);
    const size_t rank = (size_t)Rf_length(extents);
    size_t* const shape = (size_t*)R_alloc(rank + 1, sizeof(size_t));
    for (size_t axis = 0; axis < rank; ++axis) shape[axis] = (size_t)INTEGER(extents)[rank - 1 - axis];
    if (Rf_isComplex(values))
        return (orrery_array){.data = COMPLEX(values), .type = ORRERY_COMPLEX128, .rank = rank, .shape = shape};
    return (orrery_array){.data = REAL(values), .type = ORRERY_FLOAT64, .rank = rank, .shape = shape};
}

static SEXP strings_of(const orrery_array* array, R_xlen_t count) {
    SEXP values = PROTECT(Rf_allocVector(STRSXP, count));
    for (R_xlen_t i = 0; i < count; ++i) {
        const char* const text = (const char*)array->data + (size_t)i * array->item_bytes;
        SET_STRING_ELT(values, i, Rf_mkCharLenCE(text, (int)strnlen(text, array->item_bytes), CE_UTF8));
    }
    UNPROTECT(1);
    return values;
}

static SEXP numbers_of(const orrery_array* array, R_xlen_t count) {
    const int is_complex = array->type == ORRERY_COMPLEX64 || array->type == ORRERY_COMPLEX128;
    SEXP values = Rf_allocVector(is_complex ? CPLXSXP : REALSXP, count);
    double* const numbers = is_complex ? (double*)COMPLEX(values) : REAL(values);
    const size_t parts = (size_t)count * (is_complex ? 2 : 1);
    if (array->type == ORRERY_INT64) {
        for (size_t i = 0; i < parts; ++i) numbers[i] = (double)((const int64_t*)array->data)[i];
    } else if (array->type == ORRERY_FLOAT32 || array->type == ORRERY_COMPLEX64) {
        for (size_t i = 0; i < parts; ++i) numbers[i] = ((const float*)array->data)[i];
    } else if (parts > 0) {
        memcpy(numbers, array->data, parts * sizeof(double));
    }
    return values;
}

static SEXP dataset(SEXP result, SEXP name) {
    orrery_array array;
    check(orrery_result_array(address_of(result), text_of(name), &array));
    SEXP extents = PROTECT(Rf_allocVector(REALSXP, (R_xlen_t)array.rank));
    R_xlen_t count = 1;
    for (size_t axis = 0; axis < array.rank; ++axis) {
        REAL(extents)[array.rank - 1 - axis] = (double)array.shape[axis];
        count *= (R_xlen_t)array.shape[axis];
    }
    SEXP values = PROTECT(array.type == ORRERY_TEXT ? strings_of(&array, count) : numbers_of(&array, count));
    if (array.rank > 1) Rf_setAttrib(values, R_DimSymbol, extents);
    UNPROTECT(2);
    return values;
}

static SEXP list_of(SEXP result, orrery_status (*list)(const orrery_result*, const char* const**, size_t*)) {
    const char* const* texts = NULL;
    size_t count = 0;
    check(list(address_of(result), &texts, &count));
    SEXP values = PROTECT(Rf_allocVector(STRSXP, (R_xlen_t)count));
    for (size_t i = 0; i < count; ++i) SET_STRING_ELT(values, (R_xlen_t)i, Rf_mkCharCE(texts[i], CE_UTF8));
    UNPROTECT(1);
    return values;
}

static SEXP result_names(SEXP result) {
    return list_of(result, orrery_result_names);
}

static SEXP result_notes(SEXP result) {
    return list_of(result, orrery_result_notes);
}

static SEXP result_describe(SEXP result) {
    char* json = NULL;
    check(orrery_result_describe(address_of(result), &json));
    return take_text(json);
}

static SEXP result_open(SEXP path) {
    orrery_result* result = NULL;
    check(orrery_result_open(text_of(path), &result));
    return handle_for(result, free_result);
}

static SEXP result_save(SEXP result, SEXP path, SEXP options) {
    check(orrery_result_save(address_of(result), text_of(path), text_of(options)));
    return R_NilValue;
}

static SEXP project_from_file(SEXP path) {
    orrery_project* project = NULL;
    check(orrery_project_from_file(text_of(path), &project));
    return handle_for(project, free_project);
}

static SEXP project_from_text(SEXP text) {
    orrery_project* project = NULL;
    check(orrery_project_from_text(text_of(text), NULL, &project));
    return handle_for(project, free_project);
}

static SEXP project_set(SEXP project, SEXP key, SEXP value) {
    check(orrery_project_set(address_of(project), text_of(key), text_of(value)));
    return R_NilValue;
}

static SEXP project_bind(SEXP project, SEXP key, SEXP values, SEXP columns) {
    const orrery_array array = array_of(values);
    check(Rf_isNull(columns) ? orrery_project_bind(address_of(project), text_of(key), &array)
                             : orrery_project_bind_table(address_of(project), text_of(key), &array, text_of(columns)));
    return R_NilValue;
}

static void check_interrupt(void* unused) {
    (void)unused;
    R_CheckUserInterrupt();
}

/* R's interrupt must not jump out of the library, so it is caught here and cancels the run. */
static void cancel_if_interrupted(double fraction, double seconds_left, const char* activity, void* token) {
    (void)fraction, (void)seconds_left, (void)activity;
    if (!R_ToplevelExec(check_interrupt, NULL)) orrery_cancel(token);
}

static SEXP run(SEXP project, SEXP options) {
    const orrery_project* const own = address_of(project);
    const char* const json = text_of(options);
    orrery_token* token = NULL;
    orrery_result* result = NULL;
    check(orrery_token_new(&token));
    const orrery_status status = orrery_run(own, json, token, cancel_if_interrupted, token, &result);
    orrery_token_free(token);
    SEXP handle = PROTECT(handle_for(result, free_result));
    if (status != ORRERY_INTERRUPTED || result == NULL) check(status);
    UNPROTECT(1);
    return handle;
}

static SEXP start(SEXP project, SEXP options) {
    orrery_stepper* stepper = NULL;
    check(orrery_start(address_of(project), text_of(options), NULL, &stepper));
    return handle_for(stepper, free_stepper);
}

static SEXP stepper_describe(SEXP stepper) {
    char* json = NULL;
    check(orrery_stepper_describe(address_of(stepper), &json));
    return take_text(json);
}

static SEXP stepper_result(SEXP stepper) {
    const orrery_result* result = NULL;
    check(orrery_stepper_result(address_of(stepper), &result));
    return R_MakeExternalPtr((void*)result, R_NilValue, stepper);
}

static SEXP stepper_apply(SEXP stepper, SEXP changes) {
    check(orrery_stepper_apply(address_of(stepper), address_of(changes)));
    return R_NilValue;
}

static SEXP take_step(SEXP stepper, SEXP names, SEXP arrays, SEXP changes) {
    const size_t count = (size_t)Rf_length(arrays);
    orrery_argument* const arguments = (orrery_argument*)R_alloc(count + 1, sizeof(orrery_argument));
    for (R_xlen_t i = 0; i < (R_xlen_t)count; ++i)
        arguments[i] =
            (orrery_argument){.name = text_of(STRING_ELT(names, i)), .array = array_of(VECTOR_ELT(arrays, i))};
    check(orrery_step(address_of(stepper), arguments, count, Rf_isNull(changes) ? NULL : address_of(changes), NULL));
    return R_NilValue;
}

#define CALL(name, arguments) {#name, (DL_FUNC)(void (*)(void))(name), arguments}

void R_init_orrery(DllInfo* library) {
    static const R_CallMethodDef calls[] = {CALL(dataset, 2),
                                            CALL(result_names, 1),
                                            CALL(result_notes, 1),
                                            CALL(result_describe, 1),
                                            CALL(result_open, 1),
                                            CALL(result_save, 3),
                                            CALL(project_from_file, 1),
                                            CALL(project_from_text, 1),
                                            CALL(project_set, 3),
                                            CALL(project_bind, 4),
                                            CALL(run, 2),
                                            CALL(start, 2),
                                            CALL(stepper_describe, 1),
                                            CALL(stepper_result, 1),
                                            CALL(stepper_apply, 2),
                                            CALL(take_step, 4),
                                            {NULL, NULL, 0}};
    R_registerRoutines(library, NULL, calls, NULL, NULL);
    R_useDynamicSymbols(library, FALSE);
}
