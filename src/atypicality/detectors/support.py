"""The one-class SVM and the support vector data description."""

from typing import Any, ClassVar

import numpy as np

from atypicality.arrays import FloatArray, IntArray
from atypicality.detectors.base import Detector
from atypicality.detectors.machine_models import GaussianMachine, GeneralMachine
from atypicality.detectors.model import MOST_COMPARED, Learner
from atypicality.detectors.pairwise import with_self_scores
from atypicality.detectors.width import chosen_gamma
from atypicality.svm.checks import check_fitted, check_positive
from atypicality.svm.kernels import Kernel


class _SupportVectors(Detector):
    models = (GaussianMachine, GeneralMachine)
    most_rows = MOST_COMPARED
    _sphere: ClassVar[bool]

    def __init__(
        self,
        *,
        nu: float = 0.5,
        kernel: str = "rbf",
        gamma: float | str | None = None,
        degree: int = 3,
        coef0: float = 0.0,
        tol: float = 1e-3,
        alpha: float | None = 0.05,
        standardize: bool = True,
    ) -> None:
        self.nu = nu
        self.kernel = kernel
        self.gamma = gamma
        self.degree = degree
        self.coef0 = coef0
        self.tol = tol
        self.alpha = alpha
        self.standardize = standardize

    @property
    def _pairwise(self) -> bool:
        return self.kernel == "precomputed"

    @property
    def _learns_from_abnormal(self) -> bool:
        return self.kernel == "rbf" and self.gamma is None

    def _checked(self, X: Any, *, fitting: bool) -> FloatArray:
        return (
            with_self_scores(self, X, fitting=fitting)
            if self._pairwise
            else super()._checked(X, fitting=fitting)
        )

    def _learner(self, rows: FloatArray, abnormal: FloatArray | None) -> Learner:
        check_positive("nu", self.nu, most=1)
        check_positive("tol", self.tol)
        gamma = self.gamma
        if gamma is None:
            gamma = chosen_gamma(rows, abnormal) if self.kernel == "rbf" else "scale"
        kernel = Kernel.of(rows, self.kernel, gamma, self.degree, self.coef0)
        machine = GaussianMachine if self.kernel == "rbf" else GeneralMachine
        return lambda part: machine.fit(part, kernel, float(self.nu), self.tol, self._sphere)

    @property
    def gamma_(self) -> float:
        """The gamma in use, on the standardised features if `standardize`."""
        check_fitted(self)
        return self._model.kernel.gamma

    @property
    def support_(self) -> IntArray:
        """Which training rows are support vectors, in the order of `dual_coef_`."""
        check_fitted(self)
        return self._model.support if self._kept is None else self._kept[self._model.support]

    @property
    def support_vectors_(self) -> FloatArray:
        """Those rows, in the features' own units."""
        check_fitted(self)
        kernel, centres = self._model.kernel, self._model.centres
        if kernel.name == "rbf":
            centres = centres / (2 * kernel.gamma) ** 0.5
        centred = kernel.name == "rbf" or (kernel.name == "linear" and self._sphere)
        return self._unscaled(centres + centred * kernel.origin)

    @property
    def dual_coef_(self) -> FloatArray:
        """The support vectors' weights, in one row. They sum to 1 for SVDD, and to ν·n for the one-class SVM."""
        check_fitted(self)
        return self._model.weights[None] * (1 if self._sphere else self._model.mass)


class OneClassSVM(_SupportVectors):
    """The hyperplane that separates the training rows from the origin of the kernel's feature space.

    The parameters and the score are those of `sklearn.svm.OneClassSVM`, except that `gamma=None` chooses the
    Gaussian width from the data. `alpha`, not `nu`, is the false-alarm rate.

    >>> rows = np.random.default_rng(0).normal(size=(50, 2))
    >>> OneClassSVM().fit(rows).predict([[0.0, 0.0], [9.0, 9.0]])
    array([ 1, -1])
    """

    _sphere = False


class SVDD(_SupportVectors):
    """The smallest sphere in the kernel's feature space that leaves out at most a share `nu` of the rows.

    The score is minus the squared distance from the centre. Any `nu` up to 1/n gives the hard margin.

    >>> sphere = SVDD(kernel="linear", nu=0.01, alpha=None, standardize=False).fit([[0, 0], [6, 0], [3, 1]])
    >>> sphere.center_.round(6), round(sphere.radius_, 6)
    (array([3., 0.]), 3.0)
    """

    _sphere = True

    @property
    def radius_(self) -> float:
        """The textbook sphere's radius in feature space, on the standardised features if `standardize`."""
        check_fitted(self)
        return float(np.sqrt(max(-self._model.score(np.ones(1))[0], 0)))

    @property
    def center_(self) -> FloatArray:
        """The centre in the features' own units. For other kernels it is Σ dual_coef_·φ(X[support_])."""
        check_fitted(self)
        if self._model.kernel.name != "linear":
            raise AttributeError("center_ is a point of the input space only for the linear kernel.")
        return self._model.weights @ self.support_vectors_
