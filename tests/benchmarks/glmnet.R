# Time glmnet's logistic path at its default tolerance. The folder holds X, y and the penalties as
# raw doubles; the best processor time is printed, and the coefficients are written beside them.
suppressMessages(library(glmnet))
folder <- commandArgs(trailingOnly = TRUE)[1]
read <- function(name) {
  file <- file.path(folder, name)
  readBin(file, "double", file.size(file) / 8)
}
y <- read("y")
X <- matrix(read("X"), nrow = length(y))
lams <- read("lams")
glmnet.control(fdev = 0, devmax = 1) # do not stop before the last penalty

best <- Inf
for (lap in 1:5) {
  spent <- system.time(fit <- glmnet(X, y, family = "binomial", lambda = lams, standardize = FALSE))
  best <- min(best, spent[["user.self"]] + spent[["sys.self"]])
}
writeBin(as.vector(as.matrix(fit$beta)), file.path(folder, "coefs"))
cat(best)
