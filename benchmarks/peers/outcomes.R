# Prints the seconds that a fit takes, without reading the file, then its coefficients.
family <- commandArgs(TRUE)[1]
data <- read.csv("data.csv")
formula <- reformulate(grep("^x", names(data), value = TRUE), "y")
if (family %in% c("ordered_logit", "ordered_probit", "multinomial")) data$y <- factor(data$y)
robust <- function(fit) cbind(coef(fit), sqrt(diag(sandwich::vcovHC(fit, "HC1"))))
work <- switch(family,
  multinomial = function() {
    fit <- nnet::multinom(formula, data, trace = FALSE, Hess = FALSE)
    cbind(c(t(coef(fit))), 0)  # its errors take several times as long again, so they are left out
  },
  poisson = function() robust(glm(formula, poisson, data)),
  fractional = function() robust(glm(formula, quasibinomial, data)),
  function() {
    fit <- ordinal::clm(formula, data = data, link = sub("ordered_", "", family))
    coef(summary(fit))[names(fit$beta), 1:2]
  }
)
seconds <- replicate(3, system.time(answer <<- work())[["elapsed"]])
cat(median(seconds), format(answer[, 1], digits = 12), "\n")
