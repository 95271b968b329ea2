\name{orrery_run}
\alias{orrery_run}
\alias{orrery_load}
\alias{orrery_save}
\alias{orrery_start}
\alias{orrery_step}
\alias{orrery_set}
\title{Run a Project Whole or Step by Step}
\description{The page \file{languages.md} of Orrery's manual has examples, and each model's page has its keys.}
\usage{
orrery_run(project = NULL, model = NULL, setup = NULL, parameters = NULL, study = NULL, set = NULL, ...)
orrery_load(path)
orrery_save(result, path, force = FALSE)
orrery_start(project = NULL, model = NULL, setup = NULL, parameters = NULL, set = NULL, ...)
orrery_step(.stepper, ...)
orrery_set(stepper, key, value)
}
\arguments{
  \item{project, model}{The path of a project file, or else the name of a model.}
  \item{setup, parameters, study}{Those tables of the project, as named lists.}
  \item{set}{Any keys, by their dotted paths.}
  \item{...}{Keys of \code{[compute]} and options such as \code{output}. For \code{orrery_step}, the data of the step.}
  \item{result, path, force}{A result, a result file, and whether to replace that file.}
  \item{stepper, .stepper}{What \code{orrery_start} returned.}
  \item{key, value}{A dotted path, and its value from the next step on.}
}
\value{
A result is a named list of arrays. That of a whole run has the attributes \code{units}, \code{columns}, \code{notes}
and \code{attrs}. Indices in results count from 0.
}
