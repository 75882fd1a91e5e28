"""The life of a trial."""

from datetime import UTC, datetime

from ..schema.errors import Fault
from ..schema.events import Ended, Prompt
from ..schema.result import Budget, Result, TrialKey
from ..store.atif import save_trajectory
from ..store.directories import TrialDirectory
from ..verifier.configuration import check_configuration
from ..verifier.verifier import Verifier
from .conclusion import conclude, prepare_conclusion
from .connector import Connector
from .monitor import Monitor
from .prompt import write_prompt
from .shell import serve_shell
from .state import TrialState
from .submissions import Submissions
from .supervision import supervise
from .trial import Agent, Trial
from .workspace import Workspace


def run_trial(
    key: TrialKey, agent: Agent, workspace: Workspace, verifier: Verifier, directory: TrialDirectory, budget: Budget
) -> Result:
    """Returns the stored result. Raises Fault for what is not the agent's doing."""
    check_configuration(verifier, key.setting, workspace.sandbox)
    prepare_conclusion(verifier, key.setting)
    started = datetime.now(UTC).isoformat(timespec="seconds")
    state = TrialState(budget, verifier.card.minutes(budget.tier))
    with verifier.evaluator.in_use(), Monitor(directory, workspace) as monitor:
        submissions = Submissions(workspace, verifier, monitor, state)
        connector = Connector(submissions, verifier.visibility.browsable(key.setting.rules), monitor, state)
        serve_shell(workspace.sandbox, connector)
        source, tools = verifier.visibility.policy, connector.tools
        prompt = write_prompt(verifier.challenge, verifier.tree, source, key.setting, tools, state.seconds, budget)
        monitor.record(Prompt(text=prompt))
        trial = Trial(key, verifier.card, prompt, workspace, connector, monitor, state)
        try:
            agent_error = supervise(agent, trial, state)
            # Calls that closing the workspace cuts off are no faults, so look before it closes.
            fault = state.fault
            workspace.close()
            submissions.finish()
        except BaseException:
            state.fail(Fault("the trial was interrupted"))
            raise
        finally:
            monitor.record(Ended(reason=state.ending or ""))
            save_trajectory(directory, key, agent, started)
        seconds = monitor.now
    if fault := fault or submissions.fault:
        raise fault
    result = conclude(key, verifier, submissions, state, directory)
    return directory.save(
        result.model_copy(update={"started": started, "seconds": seconds, "agent_error": agent_error})
    )
