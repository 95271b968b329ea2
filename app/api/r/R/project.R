# Converts R values to a project.

to_json <- function(value) {
  if (length(value) == 0) return("{}")
  as.character(jsonlite::toJSON(value, auto_unbox = TRUE, digits = NA, null = "null"))
}

refuse <- function(key, cause, fix) {
  raise(2L, to_json(list(message = paste0(key, ": ", cause, "\n  ", fix), key = key)))
}

# In C order, so that x[i, j] is the same element here and in Orrery. NA is a NaN.
in_c_order <- function(value, key) {
  if (is.data.frame(value)) value <- as.matrix(value)
  if (inherits(value, c("Date", "POSIXt"))) value <- as.numeric(as.POSIXct(value))
  if (!is.numeric(value) && !is.complex(value) && !is.logical(value)) {
    refuse(key, paste("this is of class", class(value)[1]), "Give numbers, strings, lists or arrays of numbers.")
  }
  values <- aperm(as.array(unclass(value)))
  if (!is.complex(values)) storage.mode(values) <- "double"
  values
}

bind_frame <- function(project, key, frame) {
  is_date <- vapply(frame, inherits, TRUE, c("Date", "POSIXt"))
  is_text <- vapply(frame, function(column) is.character(column) || is.factor(column), TRUE)
  texts <- lapply(which(is_text), function(k) list(k - 1, I(ifelse(is.na(frame[[k]]), "", as.character(frame[[k]])))))
  columns <- list(names = I(names(frame)), dates = I(unname(which(is_date)) - 1), texts = unname(texts))
  frame[is_text] <- list(rep(NaN, nrow(frame)))
  numbers <- do.call(rbind, lapply(frame, in_c_order, key))
  .Call(C_project_bind, project, key, numbers, to_json(columns))
}

number_text <- function(number) {
  if (is.na(number)) return("nan")
  short <- sprintf("%.15g", number)
  tolower(if (as.numeric(short) == number) short else sprintf("%.17g", number))
}

# Returns the value as TOML. Arrays are left empty there, and `arrays` collects them by key.
toml_of <- function(value, key, arrays) {
  is_plain <- is.atomic(value) && is.null(dim(value)) && !inherits(value, c("Date", "POSIXt"))
  if (is.factor(value)) value <- as.character(value)
  if (is_plain && length(value) == 1 && !inherits(value, "AsIs")) {
    if (is.character(value)) return(to_json(enc2utf8(unname(value))))
    if (is.complex(value)) return(to_json(paste0(number_text(Re(value)), " + ", number_text(Im(value)), "*i")))
    return(if (is.logical(value) && !is.na(value)) tolower(value) else number_text(value))
  }
  is_short <- is_plain && (is.character(value) || (length(value) <= 32 && !is.complex(value)))
  if (is.data.frame(value) || (!is.list(value) && !is_short)) {
    arrays[[key]] <- value
    return("[]")
  }
  items <- Filter(Negate(is.null), if (is_short) as.list(unname(unclass(value))) else value)
  is_table <- !is.null(names(items))
  paths <- if (is_table) names(items) else seq_along(items) - 1
  texts <- vapply(seq_along(items), function(k) toml_of(items[[k]], paste0(key, ".", paths[k]), arrays), "")
  if (!is_table) return(paste0("[", paste(texts, collapse = ", "), "]"))
  paste0("{ ", paste(vapply(paths, to_json, ""), "=", texts, collapse = ", ", recycle0 = TRUE), " }")
}

with_prefix <- function(table, prefix) {
  if (length(table) == 0) return(list())
  if (is.null(names(table)) || any(names(table) == "")) refuse(prefix, "this must be a table", "Name every element.")
  stats::setNames(as.list(table), if (prefix == "set") names(table) else paste0(prefix, ".", names(table)))
}

set_keys <- function(project, changes) {
  for (k in seq_along(changes)) {
    if (is.null(changes[[k]])) next
    arrays <- new.env()
    .Call(C_project_set, project, names(changes)[k], toml_of(changes[[k]], names(changes)[k], arrays))
    for (key in names(arrays)) {
      value <- arrays[[key]]
      if (is.data.frame(value)) bind_frame(project, key, value)
      else .Call(C_project_bind, project, key, in_c_order(value, key), NULL)
    }
  }
  project
}

make_changes <- function(changes) set_keys(.Call(C_project_from_text, ""), changes)

make_project <- function(path, model, tables) {
  if (is.null(path) == is.null(model)) {
    refuse("model", "either a project's path or a model is needed, but not both", "Give exactly one.")
  }
  project <- if (is.null(path)) {
    # A parameter can be set only once the text defines it.
    defined <- toml_of(as.list(tables$parameters), "parameters", new.env())
    tables$parameters <- NULL
    .Call(C_project_from_text, paste0("format = 1\nmodel = ", to_json(model), "\nparameters = ", sub("^\\[]$", "{}", defined)))
  } else {
    .Call(C_project_from_file, path.expand(path))
  }
  set_keys(project, do.call(c, unname(Map(with_prefix, tables, names(tables)))))
}
