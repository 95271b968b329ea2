# Whole runs, steps and their results.

raise <- function(status, json) {
  error <- jsonlite::parse_json(json)
  kind <- switch(as.character(status), "2" = "orrery_project_error", "3" = "orrery_backend_error", "orrery_run_error")
  stop(errorCondition(error$message, key = error$key, fix = error$fix, class = c(kind, "orrery_error")))
}

warn_of <- function(notes) {
  for (note in grep("^warning: ", notes, value = TRUE)) {
    warning(warningCondition(sub("^warning: ", "", note), class = "orrery_warning"))
  }
}

datasets_of <- function(handle) {
  sapply(.Call(C_result_names, handle), simplify = FALSE, function(name) {
    values <- .Call(C_dataset, handle, name)
    if (is.array(values)) aperm(values) else values
  })
}

result_of <- function(handle) {
  described <- jsonlite::parse_json(.Call(C_result_describe, handle), simplifyVector = TRUE)
  structure(datasets_of(handle),
    units = lapply(described$datasets, `[[`, "unit"), columns = lapply(described$datasets, `[[`, "columns"),
    attrs = described$attributes, notes = .Call(C_result_notes, handle), handle = handle, class = "orrery_result"
  )
}

orrery_run <- function(project = NULL, model = NULL, setup = NULL, parameters = NULL, study = NULL, set = NULL, ...) {
  made <- make_project(project, model, list(parameters = parameters, setup = setup, study = study, set = set))
  options <- list(...)
  if (!is.null(options$output)) options$output <- path.expand(options$output)
  result <- result_of(.Call(C_run, made, to_json(options)))
  warn_of(attr(result, "notes"))
  if (identical(attr(result, "attrs")$status, "interrupted")) warn_of("warning: the run was stopped before its end")
  result
}

orrery_load <- function(path) result_of(.Call(C_result_open, path.expand(path)))

orrery_save <- function(result, path, force = FALSE) {
  invisible(.Call(C_result_save, attr(result, "handle"), path.expand(path), to_json(list(force = force))))
}

print.orrery_result <- function(x, ...) {
  attrs <- attr(x, "attrs")
  cat("Orrery result:", attrs$model, "on", attrs$backend, paste0("(", attrs$status, ")\n"))
  shapes <- vapply(x, function(values) paste(dim(as.array(values)), collapse = " x "), "")
  print(data.frame(shape = shapes, unit = unlist(attr(x, "units")[names(x)])))
  invisible(x)
}

warn_of_new_notes <- function(stepper) {
  notes <- .Call(C_result_notes, stepper$result)
  if (length(notes) > stepper$warned) warn_of(notes[(stepper$warned + 1):length(notes)])
  stepper$warned <- length(notes)
  invisible(stepper)
}

orrery_start <- function(project = NULL, model = NULL, setup = NULL, parameters = NULL, set = NULL, ...) {
  made <- make_project(project, model, list(parameters = parameters, setup = setup, set = set))
  handle <- .Call(C_start, made, to_json(list(...)))
  stepper <- list2env(jsonlite::parse_json(.Call(C_stepper_describe, handle), simplifyVector = TRUE))
  list2env(list(handle = handle, result = .Call(C_stepper_result, handle), warned = 0), stepper)
  warn_of_new_notes(stepper)
}

# The data of a step by name. An unnamed one is the first that the model lists.
step_arguments <- function(first, others) {
  if (is.null(names(others))) names(others) <- rep("", length(others))
  names(others)[names(others) == ""] <- first
  Filter(Negate(is.null), others)
}

orrery_step <- function(.stepper, ...) {
  given <- step_arguments(.stepper$arguments[1], list(...))
  if (.stepper$has_state) {
    given <- c(given[names(given) != "inputs"], with_prefix(given$inputs, "inputs"))
    arrays <- Map(function(value, name) {
      if (is.data.frame(value) && ncol(value) > 1) {
        refuse(name, "a step takes its columns by position, and these have names", "Put them in order, and use as.matrix.")
      }
      values <- in_c_order(value, name)
      if (is.null(dim(value)) && length(value) == 1) as.vector(values) else values
    }, given, names(given))
    .Call(C_take_step, .stepper$handle, names(given), arrays, NULL)
  } else {
    .stepper$warned <- 0
    .Call(C_take_step, .stepper$handle, NULL, list(), make_changes(with_prefix(given, "setup")))
  }
  warn_of_new_notes(.stepper)
  invisible(datasets_of(.stepper$result))
}

orrery_set <- function(stepper, key, value) {
  .Call(C_stepper_apply, stepper$handle, make_changes(stats::setNames(list(value), key)))
  warn_of_new_notes(stepper)
}
