# Writes mclust.json: the results of mclust's EM in all 14 models, from the same start.
# Run it in this directory, with the packages mclust 6.1.3 and jsonlite.
suppressPackageStartupMessages(library(mclust))

fit_models <- function(name) {
  rows <- read.csv(sprintf("../../datasets/bundled/%s.csv", name))
  x <- as.matrix(rows[, -ncol(rows)])
  # The start is the posterior under each class's mean, variances and frequency.
  classes <- mstep(x, "VVI", unmap(rows[, ncol(rows)]))
  z <- estep(x, "VVI", classes$parameters)$z
  control <- emControl(tol = c(1e-15, 1e-15), itmax = c(1e5, 1e5))
  lapply(mclust.options("emModelNames"), function(model) {
    fit <- me(x, model, z, control = control)
    parameter_count <- nMclustParams(model, ncol(x), ncol(z))
    bic <- -bic(model, fit$loglik, nrow(x), ncol(x), ncol(z))
    icl <- bic - 2 * sum(log(apply(fit$z, 1, max)))
    list(Name = model, LogLikelihood = fit$loglik, Parameters = parameter_count, ICL = icl)
  })
}

results <- sapply(c("iris", "wine"), fit_models, simplify = FALSE)
jsonlite::write_json(results, "mclust.json", auto_unbox = TRUE, digits = NA)
