#include "numerics/least_squares.hpp"

#include <stdexcept>
#include <unsupported/Eigen/LevenbergMarquardt>

namespace hatmpi {
namespace {

// Its unknowns are the distances from the start, so that the first step is bounded alike
// everywhere.
class OffsetProblem : public Eigen::DenseFunctor<double> {
 public:
  OffsetProblem(const Residuals& residuals, const std::vector<double>& start, double slope_step)
      : DenseFunctor(static_cast<int>(start.size()), static_cast<int>(residuals(start).size())),
        residuals_(residuals),
        start_(start),
        slope_step_(slope_step) {}

  std::vector<double> parameters_at(const Eigen::VectorXd& offset) const {
    std::vector<double> parameters = start_;
    Eigen::Map<Eigen::VectorXd>(parameters.data(), inputs()) += offset;
    return parameters;
  }

  int operator()(const Eigen::VectorXd& offset, Eigen::VectorXd& result) const {
    result = residuals_at(offset);
    return 0;
  }

  int df(const Eigen::VectorXd& offset, Eigen::MatrixXd& slopes) const {
    const Eigen::VectorXd here = residuals_at(offset);
    for (int i = 0; i < inputs(); ++i)
      slopes.col(i) =
          (residuals_at(offset + slope_step_ * Eigen::VectorXd::Unit(inputs(), i)) - here) /
          slope_step_;
    return 0;
  }

 private:
  Eigen::VectorXd residuals_at(const Eigen::VectorXd& offset) const {
    return Eigen::Map<const Eigen::VectorXd>(residuals_(parameters_at(offset)).data(), values());
  }

  const Residuals& residuals_;
  const std::vector<double>& start_;
  double slope_step_;
};

}  // namespace

std::vector<double> minimise_squares(const Residuals& residuals, const std::vector<double>& start,
                                     const FitOptions& options) {
  constexpr double longest_first_step = 2;
  OffsetProblem problem(residuals, start, options.slope_step);
  Eigen::LevenbergMarquardt<OffsetProblem> solver(problem);
  solver.setExternalScaling(true);
  solver.diag() = Eigen::VectorXd::Ones(problem.inputs());
  solver.setFactor(longest_first_step);
  solver.setXtol(1e-4);
  solver.setFtol(1e-5);
  Eigen::VectorXd offset = Eigen::VectorXd::Zero(problem.inputs());
  if (solver.minimizeInit(offset) == Eigen::LevenbergMarquardtSpace::ImproperInputParameters)
    throw std::logic_error("fewer residuals than parameters");
  for (int i = 0; i < options.iterations; ++i) {
    if (solver.minimizeOneStep(offset) != Eigen::LevenbergMarquardtSpace::Running) break;
  }
  return problem.parameters_at(offset);
}

}  // namespace hatmpi
