# Writes the invented tables beside it, for tests/data/test_typed_files.py.
d <- data.frame(
  y = c(1L, 0L, NA), n = 1:3, x = c(0.5, NA, NaN), ok = c(TRUE, NA, FALSE), town = c("Łódź", NA, "Rio"),
  dose = factor(c("low", "high", NA), c("low", "mid", "high")),
  day = as.Date(c("2020-01-31", NA, "1969-12-31")),
  time = as.POSIXct(c("2020-07-01 23:30:00", NA, "2020-01-01 00:00:00"), tz = "America/New_York")
)
attr(d$x, "label") <- "An amount"
d$sex <- haven::labelled_spss(c(2, 1, 9), c(Male = 1, Female = 2, Refused = 9), na_values = 9, label = "Sex")
d$grade <- ordered(c("b", "a", "b"), c("b", "a"))
d$scaled <- scale(1:3)
d$nested <- list(1, 2:3, "a")
saveRDS(d, "people.rds")
f <- function(x) x
save(f, d, file = "people.RData", compress = "xz")
other <- data.frame(y = 0:1, x = c(4, 5), row.names = c("a", "b"))
save(d, other, file = "two.rda", compress = "bzip2", version = 2)
saveRDS(1:3, "vector.rds")
