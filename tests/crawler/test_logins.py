"""A logged-in crawl changes nothing on the site, and still reads the pages about changing it."""

import pytest

from crawler.policies.logins import may_act
from crawler.settings import Login
from tests.web import Reply, any_page, page

ACTIONS = """
    /logout /users/sign_out /logout.html /j_spring_security_logout /ucp.php?mode=logout /?logout
    /orders/7/cancel /orders/7/cancel/ /orders/7/cancel_shipment /cancel/7 /cancel-order?id=7
    /orders/7/refund /posts/7/archive /posts/7/unarchive /issues/PROJ-12/close /account/delete
    /docs/7/delete /wiki/Setup/delete /cart/add/5 /user/alice/follow /repo/-/toggle_star
    /notifications/mark-all-read /deletePage.do /admin/user_delete.php /pages/removepage.action
    /job/site/doDelete /beitrag/7/l%C3%B6schen /o/3f2a9c1e-77aa/approve /delete.html?id=7
    /w?action=watch /w?action=unwatch /w?action=markpatrolled /w?action=frobnicate /w?veaction=edit
    /doku.php?id=a&do=subscribe /?add-to-cart=7 /?delete=7 /?r=order/cancel /?task=article.trash
    /p?_method=put /?cmd=reindex /?a=1;do=revert /f?mode=markread /?page=logout
    /wp-admin/ /post-new.php
    /wiki/Special:MovePage/A /index.php?title=Special%3AMovePage/A /wiki/Spezial:Verschieben
    /x?_wpnonce=1a2b3c /x?sesskey=abc /x?csrf_token=abc /x?atl_token=abc /x?authenticity_token=a
"""
PAGES = """
    / /orders/7 /orders?page=2&sort=date /orders?status=cancel /orders/cancelled /editor /address
    /sql/delete.html /docs/delete /docs/sql/delete/ /docs/3.11/edit /docs/logout /help/cancel-order
    /how-to-cancel /how-to-cancel/ /how-to-log-out /edit-a-file/ /catalogout /blog/delete
    /questions/12/delete-a-branch /pages/12/Delete+a+user /pages/12/Cancel+shipment /archive/2024
    /release/12 /wiki/Delete /wiki/Logout /index.php/Watch /index.php?title=Delete /display/IT/Edit
    /wiki/Special:AllPages /wiki/Special_offers /search?q=delete /w?action=view /?action=history
    /?action=viewtopic&t=7 /?do=show_article /pages/viewpage.action?pageId=7 /editorial.php
    /cancellation-policy /a?pageToken=abc123def /watches/7 /blog/2024/stop-worrying /tags/merge
"""


@pytest.mark.parametrize(("paths", "acts"), [(ACTIONS, True), (PAGES, False)], ids=["act", "read"])
def test_which_urls_may_act(paths, acts):
    assert [path for path in paths.split() if may_act(f"http://a.test{path}") != acts] == []


@pytest.mark.parametrize("noindex", [False, True])
def test_buttons_are_not_pressed_and_pages_are_read(data, serve, noindex):
    buttons = """
        <a href=/b/1 data-method=delete>x</a> <a href=/b/2 data-turbo-method=POST>x</a>
        <a href=/b/3 data-confirm=Sure?>x</a> <a href=/b/4 hx-post=/b/4>x</a>
        <a href=/b/5 onclick="return confirm('Sure?')">x</a> <a href=/b/6 up-method=put>x</a>
        <a href="/b/7?token=0a1b2c3d4e5f">x</a> <a href="/b/8?x=1&amp;_csrf=abc">x</a>
        <a href=/b/9>Delete</a> <a href="/b?n=10">Mark as read</a> <a href=/bye>Abmelden</a>
        <a href=/exit>Log out (alice)</a> <a href=/orders/7/cancel>x</a> <a href=/away>x</a>
        <a href=/orders/7 data-method=delete>x</a> <iframe src=/logout></iframe>
    """
    reading = """
        <a href=/orders>Orders</a> <a href=/get data-method=get>x</a> <a href=/sql/7.html>DELETE</a>
        <a href=/docs/leaving>Log out</a> <a href=/kb/12>Delete a user</a>
        <a href=/faq12>Log out of all devices</a>
    """
    site = serve(
        {
            "*": any_page(),
            "/": Reply(buttons + reading, headers={"X-Robots-Tag": "noindex" if noindex else ""}),
            "/away": Reply(status=302, headers={"Location": "/b/11?csrf=abc"}),
            "/orders": page("Orders", links=["/orders/7"]),
            "/sitemap.xml": lambda hit: site.url("/orders/8/cancel"),
        }
    )
    for _ in range(2):  # the second crawl follows the stored links
        site.hits.clear()
        data.crawl(site.url(), logins={site.origin: Login(token="a-token")})
        read = {"/orders", "/orders/7", "/get", "/sql/7.html", "/docs/leaving", "/kb/12", "/faq12"}
        assert set(site.pages_asked) == {"/", "/away", *read}
    assert data.reason(site.url("/orders/7/cancel")) == "unsafe when logged in"
