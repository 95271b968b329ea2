library(orrery)
near <- function(a, b) isTRUE(all.equal(a, b, tolerance = 1e-12, check.attributes = FALSE))

# Elements keep their indices, and the columns of the result count from 0.
costs <- rbind(c(4, 1, 3), c(2, 0, 5))
r <- orrery_run(model = "assignment", setup = list(costs = costs))
stopifnot(r$total == 3, c(r$assignment) == c(1, 0), attr(r, "attrs")$backend == "cpu")
path <- tempfile("r\u00e9sultat", fileext = ".h5")
orrery_save(r, path)
stopifnot(identical(orrery_load(path)$assignment, r$assignment), any(grepl("total", capture.output(print(r)))))
stopifnot(orrery_step(orrery_start(model = "assignment"), 2 * costs)$total == 6)

# Arrays inside lists, complex numbers, and all the digits of a number.
u <- array(seq_len(24) / 7, c(2, 3, 4))
r <- orrery_run(model = "custom-kernel", parameters = list(a = 1 / 3), setup = list(
  array = list(list(name = "u", data = u)), formula = list(u = "a*u + i0")
))
stopifnot(near(r$u[dim(r$u)[1], , , ], u / 3 + 0:1))
wave <- exp(2i * pi * (0:63) / 64)
r <- orrery_run(model = "gross-pitaevskii", setup = list(
  points = I(64), lengths = I(2 * pi), initial = wave, duration = 1, saves = 1, store = I("field")
))
stopifnot(near(r$field[2, 1, 1, ], wave * exp(-0.5i)))

# A data frame's columns go by their names, NA is missing, and steps give the whole run.
plane <- list(
  motion = list(type = "constant-velocity", noise_density = 0.1), sensor = list(type = "position", std = c(1, 1)),
  initial = list(mean = c(0, 0, 0, 0), std = c(10, 10, 10, 10))
)
set.seed(1)
z <- matrix(rnorm(20), 10)
z[4, 2] <- NA
times <- as.POSIXct("2026-01-01", tz = "UTC") + cumsum(1:10)
whole <- orrery_run(model = "filter", setup = c(plane, list(measurements = data.frame(y = z[, 2], x = z[, 1]), times = times)))
s <- orrery_start(model = "filter", setup = plane)
for (k in 1:10) stopifnot(near(orrery_step(s, z[k, ], time = times[k])$state, whole$state[1, k, ]))
orrery_set(s, "setup.sensor.std", c(1e-6, 1e-6))
stopifnot(abs(orrery_step(s, c(5, 6), time = times[10] + 1)$state[c(1, 3)] - c(5, 6)) < 1e-6)
labelled <- data.frame(ship = rep(c("\u00c5sa", "b"), 5), x = z[, 1], y = z[, 2])
r <- orrery_run(model = "filter", setup = c(plane, list(measurements = labelled, trajectory = labelled["ship"])))
stopifnot(r$label == c("\u00c5sa", "b"))

# Errors have a class, a key and a fix, and leave everything usable.
tiny <- list(array = list(list(name = "u", data = c(1, 2))), formula = list(u = "1e-68*u"))
error <- tryCatch(orrery_run(model = "custom-kernel", setup = tiny, precision = "float32"), orrery_error = identity)
stopifnot(near(orrery_run(model = "custom-kernel", setup = tiny, set = error$fix)$u[1, ], c(1e-68, 2e-68)))
error <- tryCatch(orrery_step(s, c(1, 2, 3), time = times[10] + 2), orrery_project_error = identity)
stopifnot(error$key == "measurements")
stopifnot(inherits(try(orrery_step(unserialize(serialize(s, NULL)), c(1, 2)), silent = TRUE), "try-error"))
gctorture(TRUE)
latest <- orrery_step(s, c(5, 6), time = times[10] + 2)
gctorture(FALSE)
stopifnot(length(latest$state) == 4)
