"""A pod whose error is not retryable fails its task at once, as a step on the worker does."""

from airflow.providers.cncf.kubernetes.utils.pod_manager import PodLaunchTimeoutException
from airflow.sdk import Context, RetryDecision, RetryPolicy
from kubernetes.client.exceptions import ApiException

from msc_lib.errors import NO_RETRY

_NOT_STARTED = (
    "The pod did not start in time; its events in this log say why. Mend that, or raise MSC_POD_SCHEDULE_SECONDS "
    "or MSC_POD_STARTUP_SECONDS, and clear the task."
)
_REFUSED = (
    "Kubernetes refused the request. Apply docker/kubernetes/, name Airflow's account in rbac.yaml, "
    "check the MSC_POD_* settings, and clear the task."
)


class PodRetryPolicy(RetryPolicy):
    def evaluate(
        self, exception: BaseException, try_number: int, max_tries: int, context: Context | None = None
    ) -> RetryDecision:
        # The operator's error holds the end of the pod's log, and not its exit code.
        if NO_RETRY in str(exception):
            return RetryDecision.fail(NO_RETRY)
        # The operator's cleanup wraps the timeout in another error. A retry would only wait as long again.
        if isinstance(exception.__context__, PodLaunchTimeoutException):
            return RetryDecision.fail(_NOT_STARTED)
        if isinstance(exception, ApiException) and exception.status in (403, 422) and "quota" not in str(exception):
            return RetryDecision.fail(_REFUSED)
        return RetryDecision.default()
