# Prints the seconds that cv.glmnet takes, without reading the file, and its least cross-validated deviance.
suppressMessages(library(glmnet))
data <- read.csv("data.csv")
x <- as.matrix(data[grep("^x", names(data))])
set.seed(1)
seconds <- replicate(3, system.time(fit <<- cv.glmnet(x, data$y, family = "binomial", nfolds = 10, nlambda = 100))[["elapsed"]])
cat(median(seconds), min(fit$cvm), "\n")
