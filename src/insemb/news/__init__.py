"""From the news of an event to an early warning, and a forecast of its duration and loss."""

from insemb.lazy import exports

TYPE_CHECKING = False
if TYPE_CHECKING:
    from insemb.news.alerts import Alert as Alert
    from insemb.news.collecting import Collection as Collection
    from insemb.news.collecting import Sources as Sources
    from insemb.news.collecting import collect as collect
    from insemb.news.forecaster import Estimate as Estimate
    from insemb.news.forecaster import Forecast as Forecast
    from insemb.news.forecaster import Forecaster as Forecaster
    from insemb.news.forecaster import load as load
    from insemb.news.forecasting import forecast as forecast
    from insemb.news.reporting import report as report
    from insemb.news.tables import Reading as Reading
    from insemb.news.training import train as train
    from insemb.news.watching import watch as watch

_PUBLIC = {
    "alerts": "Alert",
    "collecting": "Collection Sources collect",
    "forecaster": "Estimate Forecast Forecaster load",
    "forecasting": "forecast",
    "reporting": "report",
    "tables": "Reading",
    "training": "train",
    "watching": "watch",
}

if not TYPE_CHECKING:
    __all__, __getattr__, __dir__ = exports(__name__, _PUBLIC)
