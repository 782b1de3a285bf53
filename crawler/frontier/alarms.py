"""What the operator is told of sites and logins that have failed."""

from crawler.frontier.health import BLOCKED, NOT_FOUND, ONE_TARGET, WHOLESALE, Health, SiteHealth
from crawler.frontier.passes import CrawlPass
from crawler.frontier.state import CrawlState
from crawler.hints import how_to_remove
from crawler.records import DENIALS, WITHDRAWALS
from orbcore.store.crawl_records import Outcome

_DIAGNOSES = {
    BLOCKED: "looks blocked: one page, such as a bot check or a notice, came in place of",
    ONE_TARGET: "has moved or is down, or the login failed: one redirect came in place of",
    NOT_FOUND: "looks broken: 404 came in place of",
    **dict.fromkeys(WITHDRAWALS, "is closed or misconfigured: it withdraws"),
    **dict.fromkeys(DENIALS, "refuses this crawler, or the login failed: it denied"),
}


def raise_alarms(
    state: CrawlState, ended: list[CrawlPass], health: Health, expire_after: int
) -> None:
    """Set each pass's error and notices."""
    by_number = {crawl_pass.number: crawl_pass for crawl_pass in ended}
    for name, site in health.sites.items():
        for number in site.passes & by_number.keys() if site.failures else ():
            crawl_pass = by_number[number]
            is_own = name == health.name_of(crawl_pass.seed.url)
            if is_own or crawl_pass.seed.rules.scope != "web":  # hosts of the web come and go
                prefix = crawl_pass.scope.folder if is_own and len(site.passes) == 1 else f"{name}/"
                way_out = how_to_remove(state.crawldb.pages.folder, prefix)
                _tell_of_site(crawl_pass, name, site, way_out, expire_after)
    for crawl_pass in ended:
        _tell_of_login(state, crawl_pass)


def _tell_of_site(
    crawl_pass: CrawlPass, name: str, site: SiteHealth, way_out: str, expire_after: int
) -> None:
    reason, failed = site.failures.most_common(1)[0][0], site.failures.total()
    diagnosis = _DIAGNOSES.get(reason, "is failing: there was no good answer for")
    news = (
        f"{name} {diagnosis} {failed:,} of the {site.asked:,} known pages that were asked for "
        f"({reason})."
    )
    leaving = f"Each leaves after {expire_after} such crawls in a row."
    if not site.is_up:
        alarm = f"{news} All its pages stay as they were. {way_out}"
    elif site.login_failed:
        alarm = f"{news} No page shows that the login works, so they stay as they were. {way_out}"
    elif site.has_outage:
        alarm = f"{news} They stay as they were. {way_out}"
    elif site.refuses_much:
        alarm = f"{news} {leaving}"
    else:
        crawl_pass.notices.append(
            f"{name}: the last good copy is kept of pages that failed, {failed:,} in all. {leaving}"
        )
        return
    crawl_pass.error = crawl_pass.error or alarm


def _tell_of_login(state: CrawlState, crawl_pass: CrawlPass) -> None:
    """Pages that were never stored count too, as on a first crawl."""
    seed = crawl_pass.seed
    denied = sum(seed.outcomes.get(Outcome.FAILED, {}).get(reason, 0) for reason in DENIALS)
    if not (denied and state.logged_in.intersection(seed.origins)):
        return
    if state.proven_logins.intersection(seed.origins):
        crawl_pass.notices.append(f"{seed.url}: the login works, but is denied {denied:,} URLs.")
        return
    text = f"{seed.url}: the login failed for {denied:,} URLs. Check its credentials."
    if denied >= WHOLESALE * (denied + seed.stored):
        crawl_pass.error = crawl_pass.error or text
    else:
        crawl_pass.notices.append(text)
